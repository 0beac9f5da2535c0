"""What a board's rows were measured with, as plain text."""

from collections.abc import Callable, Sequence

from zsre_bench.data.catalog import dataset_card
from zsre_bench.records.schema import DataUsed, Record
from zsre_bench.report.grouping import grouped
from zsre_bench.report.names import listed


def conditions(records: Sequence[Record]) -> dict[str, str]:
    """The encoder, the rows and the epochs. Another codebase's records state only their rows."""
    ours = [record for record in records if record.setup.parts]
    found = {
        "Encoder": _mostly(ours, _encoder),
        "Rows": _mostly(records, lambda record: rows_taken(record.data, record.setup.train_cap)),
        "Epochs": _mostly(ours, _epochs),
    }
    return {name: text for name, text in found.items() if text}


def rows_taken(data: DataUsed, own_cap: int | None = None) -> str:
    training = own_cap or data.train_cap or "all"
    return f"{training} training and {data.test_cap or 'all'} test rows per relation"


def caution(dataset: str) -> str:
    """Why the dataset's scores are not what they may seem, if they are not."""
    if dataset == "demo":
        return "The demo data is model-written: these scores are not a benchmark."
    if dataset_card(dataset).examples:
        return ""
    return (
        "This dataset is not a public download. These rows can be repeated only with a copy of the "
        "same data, and do not compare with published figures."
    )


def _mostly(records: Sequence[Record], value: Callable[[Record], str]) -> str:
    """The commonest value, and then who had another, as in "1 (CE-DA: 3)"."""
    by_value = grouped(records, value)
    if not by_value:
        return ""
    usual, *others = sorted(by_value, key=lambda text: (-len(by_value[text]), text))
    exceptions = "; ".join(f"{listed(by_value[text])}: {text}" for text in others)
    return f"{usual} ({exceptions})" if others else usual


def _encoder(record: Record) -> str:
    """For a method that has none, the models that it has."""
    models = record.setup.models
    used = [models["encoder"]] if "encoder" in models else models.values()
    return " and ".join(dict.fromkeys(model.name.rpartition("/")[2] for model in used)) or "none"


def _epochs(record: Record) -> str:
    unstated = "unstated" if record.training.loss or record.training.dev_f1 else "no training"
    return str(record.setup.parts[0].options.get("epochs", unstated))

"""Loading a dataset by name, with its rows in an order that no copy's layout affects."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from zsre_bench.data import catalog
from zsre_bench.data.download import fetch
from zsre_bench.data.examples import Relation, Row
from zsre_bench.data.readers import read_relations, read_rows
from zsre_bench.errors import UserError, unknown

LISTED_DIGITS = 8


@dataclass(frozen=True)
class Dataset:
    """The relations that have rows, and each one's rows in the order that a cap takes them."""

    name: str
    card: catalog.DatasetCard
    relations: Mapping[str, Relation]
    rows: Mapping[str, tuple[Row, ...]]

    @classmethod
    def of(cls, name: str, relations: Iterable[Relation], rows: Iterable[Row]) -> "Dataset":
        described = {relation.id: relation for relation in relations}
        listed = catalog.listed_rows(name)
        grouped = defaultdict(list)
        for row in sorted(rows, key=lambda row: (row.hash[:LISTED_DIGITS] not in listed, row.hash)):
            grouped[row.relation].append(row)
        if missing := sorted(set(grouped) - set(described)):
            raise UserError(
                f"Dataset '{name}' has rows of relations that its relations.json lacks: "
                f"{', '.join(missing[:10])}. Add an entry for each."
            )
        return cls(
            name=name,
            card=catalog.dataset_card(name),
            relations={key: described[key] for key in sorted(grouped)},
            rows={key: tuple(grouped[key]) for key in sorted(grouped)},
        )

    def __len__(self) -> int:
        return sum(map(len, self.rows.values()))


def load_dataset(name: str, data_dir: Path | None = None) -> Dataset:
    """Read a folder of that name in the data directory, or else the public files."""
    folder = catalog.local_folders(data_dir).get(name)
    if folder and (examples := catalog.examples_file(folder)):
        return Dataset.of(name, read_relations(folder / "relations.json"), read_rows(examples))
    if data_dir and (data_dir / name).is_dir():
        raise UserError(f"{data_dir / name} holds no examples.jsonl or examples.jsonl.gz.")
    card = catalog.dataset_card(name)
    if card.relations is None:
        raise unknown("dataset", name, catalog.dataset_names(data_dir))
    relations = read_relations(fetch(card.relations))
    return Dataset.of(
        name, relations, [r for file in card.examples for r in read_rows(fetch(file))]
    )

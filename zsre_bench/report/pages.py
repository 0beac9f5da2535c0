"""The leaderboard's markdown."""

from collections.abc import Sequence

from zsre_bench.records.schema import Record
from zsre_bench.records.store import file_name
from zsre_bench.report import formatting as show
from zsre_bench.report.rows import Row, Table, grouped

_LEGEND = (
    "P, R and F1 are macro scores, as the mean ± deviation over splits. Inference is the time "
    "for one sentence, from raw text to prediction. Compare times only on the same hardware; "
    "† marks times taken while cells shared a device, which compare with nothing."
)
_KINDS = {"standard": "standard", "seeded": "seeded (not standard)", "tuning": "tuning (not test)"}


def render_pages(tables: Sequence[Table]) -> dict[str, str]:
    """An index, and a page for each suite and dataset, by file name."""
    pages, index = {}, ["# Leaderboards"]
    for (suite, dataset), own in grouped(
        tables, lambda t: (t.sample.suite, t.sample.dataset)
    ).items():
        name = f"{file_name(suite)}-{file_name(dataset)}.md"
        sections = [f"# {title(own[0].sample)}", _LEGEND]
        for table in own:
            sections += [f"## {heading(table)}", _caption(table), _table(table)]
        pages[name] = "\n\n".join(sections)
        index += [f"- [{title(own[0].sample)}]({name})"]
    return {"README.md": "\n\n".join(index), **pages}


def title(record: Record) -> str:
    return f"{show.plain(record.dataset)}, {show.plain(record.suite)} suite"


def heading(table: Table) -> str:
    splits = [str(split) for split, _ in table.rows[0].data]
    kind = _KINDS[table.sample.data.split_kind]
    text = f"m = {table.sample.m}, {kind} split{'s' * (len(splits) > 1)} {', '.join(splits)}"
    return text if table.ranked else f"{text} (incomplete, not ranked)"


def _caption(table: Table) -> str:
    data = table.sample.data
    rows = f"{data.train_cap or 'all'} training and {data.test_cap or 'all'} test rows per relation"
    if not (data.train_cap and data.test_cap):
        rows += f", from a copy with {data.dataset_rows:,} rows"
    demo = " The demo data is model-written: this is not a benchmark." * (
        table.sample.dataset == "demo"
    )
    return f"Uses {rows} (data `{data.common_hash[:8]}`).{demo}"


def _table(table: Table) -> str:
    headers = ["#", "Method", "P", "R", "F1", "Inference", "Training", "Parameters", "Hardware"]
    rows = [[str(n) if table.ranked else "", *_cells(row)] for n, row in enumerate(table.rows, 1)]
    return show.markdown_table(headers, rows, "rlrrrrrrl")


def _cells(row: Row) -> list[str]:
    s = row.summary
    mark = " †" * s.shared_device
    return [
        show.plain(s.method),
        show.score(s.precision, s.precision_sd),
        show.score(s.recall, s.recall_sd),
        show.score(s.f1, s.f1_sd),
        show.latency(s.sentences_per_second) + mark,
        show.duration(s.training_seconds) + mark,
        show.millions(s.parameters),
        show.plain(f"{s.hardware}, {s.number_format}") if s.hardware else show.MISSING,
    ]

"""The leaderboard's markdown."""

from collections.abc import Iterator, Sequence

from zsre_bench.records.schema import Record
from zsre_bench.records.store import file_name
from zsre_bench.report import formatting as show
from zsre_bench.report.ablations import Ablation, ablation_names, load_ablation
from zsre_bench.report.published import published
from zsre_bench.report.rows import Row, Table, grouped

_LEGEND = (
    "P, R and F1 are macro scores, as the mean ± deviation over splits. Inference is the time "
    "for one sentence, from raw text to prediction. Compare times only on the same hardware; "
    "† marks times taken while cells shared a device, which compare with nothing."
)
_QUOTED = (
    "F1 as the papers print it. These rows are not one experiment, and are not comparable with "
    "those above unless the suite is `paper`: they use larger models, all rows, and in part "
    "other splits or an epoch chosen on test data."
)
_KINDS = {"standard": "standard", "seeded": "seeded (not standard)", "tuning": "tuning (not test)"}
ABLATION_HEADERS = ("Variant", "F1", "Published F1 (quoted)")


def render_pages(tables: Sequence[Table]) -> dict[str, str]:
    """An index, and a page for each suite and dataset, by file name."""
    ablations = [load_ablation(name) for name in ablation_names()]
    pages, index = {}, ["# Leaderboards"]
    for own in grouped(tables, lambda table: (table.sample.suite, table.sample.dataset)).values():
        record = own[0].sample
        name = f"{file_name(record.suite)}-{file_name(record.dataset)}"
        while f"{name}.md" in pages:  # other names can have the same safe spelling
            name += "_"
        sections = [f"# {_title(record)}", _LEGEND]
        for table in own:
            sections += [f"## {heading(table)}", _caption(table), _scores(table)]
            sections += _ablations(table, ablations)
        pages[f"{name}.md"] = "\n\n".join([*sections, *_traits(own), *_quoted(record.dataset)])
        index += [f"## [{_title(record)}]({name}.md)", *_headline(own)]
    return {"README.md": "\n\n".join(index), **pages}


def heading(table: Table) -> str:
    splits = [str(split) for split, _ in table.rows[0].data]
    kind = _KINDS[table.sample.data.split_kind]
    text = f"m = {table.sample.m}, {kind} split{'s' * (len(splits) > 1)} {', '.join(splits)}"
    return text if table.ranked else f"{text} (incomplete, not ranked)"


def ablation_cells(ablation: Ablation, names: Sequence[str], table: Table) -> list[list[str]]:
    """`names` are the variants' row names. Figures are quoted only for the paper's data and m."""
    rows = table.by_name
    quoting = (table.sample.dataset, table.sample.m) == ("fewrel", ablation.m)
    return [
        [
            variant.label or name,
            show.score(rows[name].f1, rows[name].f1_sd) if name in rows else show.MISSING,
            show.score(variant.published) if quoting and variant.published else show.MISSING,
        ]
        for variant, name in zip(ablation.variants, names, strict=True)
    ]


def _title(record: Record) -> str:
    return f"{show.plain(record.dataset)}, {show.plain(record.suite)} suite"


def _caption(table: Table) -> str:
    data = table.sample.data
    text = f"{data.train_cap or 'All'} training and {data.test_cap or 'all'} test rows per relation"
    if not (data.train_cap and data.test_cap):
        copies = sorted({r.data.dataset_rows for row in table.rows for r in row.records})
        text += f", from a copy with {' or '.join(f'{rows:,}' for rows in copies)} rows"
    text += f" (data `{data.common_hash[:8]}`)."
    if table.sample.dataset == "demo":
        text += " The demo data is model-written: this is not a benchmark."
    return text


def _scores(table: Table) -> str:
    headers = ["#", "Method", "P", "R", "F1", "Seeds", "Inference", "Training", "Hardware"]
    rows = [[str(n) if table.ranked else "", *_cells(row)] for n, row in enumerate(table.rows, 1)]
    return show.markdown_table(headers, rows, "rlrrrrrrl")


def _cells(row: Row) -> list[str]:
    s = row.summary
    return [
        show.plain(s.method),
        show.score(s.precision, s.precision_sd),
        show.score(s.recall, s.recall_sd),
        show.score(s.f1, s.f1_sd),
        str(s.seeds),
        *show.times(s),
        show.plain(f"{s.hardware}, {s.number_format}") if s.hardware else show.MISSING,
    ]


def _headline(tables: Sequence[Table]) -> Iterator[str]:
    """F1 by m, for the methods in the first ranked table of each m."""
    ranked = [
        table for table in tables if table.ranked and table.sample.data.split_kind != "tuning"
    ]
    columns = [each[0] for each in grouped(ranked, lambda table: table.sample.m).values()]
    columns.sort(key=lambda table: table.sample.m)
    f1 = [table.by_name for table in columns]
    names = dict.fromkeys(name for column in reversed(f1) for name in column)
    rows = [
        [
            show.plain(name),
            *(show.score(c[name].f1, c[name].f1_sd) if name in c else "" for c in f1),
        ]
        for name in names
    ]
    if rows:
        kinds = ["" if t.sample.data.split_kind == "standard" else " (seeded)" for t in columns]
        headers = [f"F1, m = {t.sample.m}{kind}" for t, kind in zip(columns, kinds, strict=True)]
        yield show.markdown_table(["Method", *headers], rows, "l" + "r" * len(columns))


def _ablations(table: Table, ablations: Sequence[Ablation]) -> Iterator[str]:
    for ablation in ablations:
        cells = ablation_cells(ablation, [variant.row_name for variant in ablation.variants], table)
        if sum(row[1] != show.MISSING for row in cells) > 1:
            yield f"### {show.plain(ablation.summary)}"
            rows = [[show.plain(label), *figures] for label, *figures in cells]
            yield show.markdown_table(ABLATION_HEADERS, rows, "lrr")


def _traits(tables: Sequence[Table]) -> Iterator[str]:
    setups = {row.newest.method: row.newest.setup for table in tables for row in table.rows}
    rows = [
        [
            show.plain(name),
            show.plain(setup.traits.family),
            show.millions(setup.parameters),
            show.plain(", ".join(dict.fromkeys(model.name for model in setup.models.values()))),
            show.plain(setup.traits.resources)
            + " **Trains on the test relations' names.**" * setup.traits.trains_on_unseen_names,
        ]
        for name, setup in sorted(setups.items())
    ]
    yield "## Methods"
    yield show.markdown_table(
        ["Method", "Family", "Parameters", "Models", "Also uses"], rows, "llrll"
    )


def _quoted(dataset: str) -> Iterator[str]:
    rows = [
        [
            name,
            *(show.score(f1) for *_, f1 in quoted.scores[dataset].values()),
            quoted.source,
            quoted.note,
        ]
        for name, quoted in published().items()
        if dataset in quoted.scores
    ]
    if rows:
        yield from ("## Published figures (quoted, not measured here)", _QUOTED)
        headers = ["Method", "m = 5", "m = 10", "m = 15", "Quoted from", "Note"]
        yield show.markdown_table(headers, rows, "lrrrll")

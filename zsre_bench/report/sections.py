"""The markdown tables of a leaderboard."""

from collections.abc import Callable, Iterator, Sequence

from zsre_bench.report import formatting as show
from zsre_bench.report.grouping import grouped
from zsre_bench.report.published import published
from zsre_bench.report.rows import FIGURES, Row
from zsre_bench.report.tables import Table, leads, lines

_QUOTED = (
    "As the papers print them. These rows are not one experiment, and compare with the measured "
    "ones only in the `paper` suite: they use BERT-base or larger, all rows, several epochs, and "
    "in part other splits or an epoch chosen on test data."
)


def overview(tables: Sequence[Table], methods: Sequence[str], figures: Sequence[str]) -> str:
    """The papers' layout: methods down, and the figures for each m across."""
    headers, leaders = ["Method"], []
    for table in tables:
        kind = "" if table.sample.data.split_kind == "standard" else " (seeded)"
        headers += [f"{FIGURES[None][name]}, m = {table.sample.m}{kind}" for name in figures]
        rows = [row for name, row in table.by_name.items() if name in methods]
        leaders += rows[:1] if any(leads(rows[:2])) else []

    def cells(row: Row | None) -> list[str]:
        if row is None:
            return [show.MISSING] * len(figures)
        texts = [show.score(row.mean(f), row.deviation() if f == "f1" else None) for f in figures]
        return [*texts[:-1], f"**{texts[-1]}**" if row in leaders else texts[-1]]

    body = [
        [
            show.row_title(line.label, next(iter(line.rows.values()))),
            *(cell for table in tables for cell in cells(line.rows.get(table))),
        ]
        for line in lines(tables)
        if line.name in methods
    ]
    return show.markdown_table(headers, body, "l" + "r" * (len(headers) - 1))


def ranking(table: Table) -> str:
    figures, timed = FIGURES[table.track], not table.track
    headers = ["#", "Method", *figures.values(), "Lead", "Seeds"]
    headers += ["Inference", "Training", "Hardware"] if timed else ["Note"]
    body = []
    for rank, (row, lead) in enumerate(zip(table.rows, leads(table.rows), strict=True), 1):
        place = str(rank) if table.ranked and not row.obstacle else ""
        line = [place, show.row_title(row.newest.method, row), *show.figures(row)]
        line += [f"▲ {lead.mean:.2f}" if lead and table.ranked else "", str(len(row.seeds))]
        if timed:
            turns = ", in turns" if row.times and row.times.in_turns else ""
            line += [*show.times(row.times), show.plain(row.timed_on + turns or show.MISSING)]
        body.append(line if timed else [*line, show.plain(row.obstacle)])
    return show.markdown_table(headers, body, "rl" + "r" * (len(headers) - 3) + "l")


def by_split(table: Table) -> str:
    return _breakdown(table, "Split", Row.by_split)


def by_seed(table: Table) -> str:
    """Only where all splits have the same seeds, or its columns would not compare."""
    is_even = len({seeds for *_, seeds in table.rows[0].data}) == 1
    return _breakdown(table, "Seed", Row.by_seed) if is_even else ""


def commands(table: Table) -> str:
    """As few commands as repeat the table's rows."""
    texts = [row.newest.command for row in table.rows if row.newest.invocation is None]
    asked = [each for row in table.rows if (each := row.newest.invocation)]
    for alike in grouped(asked, lambda each: each.model_dump_json(exclude={"method"})).values():
        methods = ",".join(dict.fromkeys(each.method for each in alike))
        together = alike[0].model_copy(update={"method": methods})
        tracks = [table.track] if table.track else []
        texts.append(together.command(table.sample.m, table.splits, table.rows[0].seeds, tracks))
    # Indented, since a fence could be closed by a fence in a setting.
    return "\n".join(f"    {part}" for text in texts for part in text.splitlines())


def traits(tables: Sequence[Table]) -> Iterator[str]:
    rows = {row.newest.method: row for table in tables for row in table.rows}
    body = [
        [
            show.row_title(name, row),
            show.plain(setup.traits.family),
            show.millions(setup.parameters),
            show.plain(", ".join(dict.fromkeys(model.name for model in setup.models.values()))),
            show.plain(setup.traits.resources)
            + " **Trains on the test relations' names.**" * setup.traits.trains_on_unseen_names
            + " **Uses other test sentences.**" * setup.traits.transductive,
        ]
        for name, row in sorted(rows.items())
        for setup in [row.newest.setup]
    ]
    yield "## Methods"
    headers = ["Method", "Family", "Parameters", "Models", "Also uses"]
    yield show.markdown_table(headers, body, "llrll")


def quoted(dataset: str) -> Iterator[str]:
    body = [
        [name, *(show.score(x) for m in scores.values() for x in m), paper.source, paper.note]
        for name, paper in published().items()
        if (scores := paper.scores.get(dataset))
    ]
    if body:
        yield from ("## Published figures (quoted, not measured here)", _QUOTED)
        figures = [f"{name}, m = {m}" for m in (5, 10, 15) for name in FIGURES[None].values()]
        headers = ["Method", *figures, "Quoted from", "What differs"]
        yield show.markdown_table(headers, body, "l" + "r" * len(figures) + "ll")


def _breakdown(table: Table, noun: str, figures: Callable[[Row], dict[int, float]]) -> str:
    rows = {name: figures(row) for name, row in table.by_name.items() if not row.obstacle}
    numbers = list(next(iter(rows.values()), ()))
    if len(numbers) < 2:
        return ""
    headers = [FIGURES[table.track][table.rows[0].ranked_by], *(f"{noun} {n}" for n in numbers)]
    body = [[show.plain(name), *map(show.score, each.values())] for name, each in rows.items()]
    return show.markdown_table(headers, body, "l" + "r" * len(numbers))

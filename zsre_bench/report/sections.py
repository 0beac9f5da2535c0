"""The markdown tables of a leaderboard."""

import shlex
from collections.abc import Iterator, Sequence

from zsre_bench.report import formatting as show
from zsre_bench.report.published import published
from zsre_bench.report.rows import FIGURES, Row, grouped
from zsre_bench.report.tables import Table, leads

_QUOTED = (
    "As the papers print them. These rows are not one experiment, and compare with the measured "
    "ones only in the `paper` suite: they use BERT-base or larger, all rows, several epochs, and "
    "in part other splits or an epoch chosen on test data."
)


def overview(tables: Sequence[Table], methods: Sequence[str], figures: Sequence[str]) -> str:
    """The papers' layout: methods down, and the figures for each m across."""
    headers, columns = ["Method"], []
    for table in tables:
        kind = "" if table.sample.data.split_kind == "standard" else " (seeded)"
        headers += [f"{FIGURES[None][name]}, m = {table.sample.m}{kind}" for name in figures]
        rows = {name: row for name, row in table.by_name.items() if name in methods}
        cells = {
            name: [show.score(row.mean(f), row.deviation() if f == "f1" else None) for f in figures]
            for name, row in rows.items()
        }
        if any(leads(list(rows.values())[:2])):
            best = cells[next(iter(rows))]
            best[-1] = f"**{best[-1]}**"
        columns.append(cells)
    marks = {name: show.row_title(name, row) for t in tables for name, row in t.by_name.items()}
    blank = [show.MISSING] * len(figures)
    lines = [[marks[n], *(cell for c in columns for cell in c.get(n, blank))] for n in methods]
    return show.markdown_table(headers, lines, "l" + "r" * (len(headers) - 1))


def ranking(table: Table) -> str:
    figures, timed = FIGURES[table.track], not table.track
    headers = ["#", "Method", *figures.values(), "Lead", "Seeds"]
    headers += ["Inference", "Training", "Hardware"] if timed else ["Note"]
    lines = []
    for rank, (row, lead) in enumerate(zip(table.rows, leads(table.rows), strict=True), 1):
        place = str(rank) if table.ranked and not row.obstacle else ""
        line = [place, show.row_title(row.newest.method, row), *show.figures(row)]
        line += [f"▲ {lead.mean:.2f}" if lead and table.ranked else "", str(len(row.seeds))]
        if timed:
            line += [*show.times(row), show.plain(row.timed_on or show.MISSING)]
        lines.append(line if timed else [*line, show.plain(row.obstacle)])
    return show.markdown_table(headers, lines, "rl" + "r" * (len(headers) - 3) + "l")


def by_split(table: Table) -> str:
    header = FIGURES[table.track][table.rows[0].ranked_by]
    lines = [
        [show.plain(name), *map(show.score, row.by_split().values())]
        for name, row in table.by_name.items()
        if not row.obstacle
    ]
    headers = [header, *(f"Split {split}" for split in table.splits)]
    return show.markdown_table(headers, lines, "l" + "r" * len(table.splits)) if lines else ""


def commands(table: Table) -> str:
    """As few commands as repeat the table's rows."""
    lines = [row.newest.command for row in table.rows if row.newest.setup.external]
    runs = [_words(row) for row in table.rows if not row.newest.setup.external]
    for alike in grouped(runs, lambda words: (*words[:3], *words[4:])).values():
        methods = ",".join(dict.fromkeys(word for words in alike for word in words[3:4]))
        lines.append(shlex.join([*alike[0][:3], methods, *alike[0][4:]]))
    # Indented, since a fence could be closed by a fence in a setting.
    return "\n".join(f"    {part}" for line in lines for part in line.splitlines())


def traits(tables: Sequence[Table]) -> Iterator[str]:
    rows = {row.newest.method: row for table in tables for row in table.rows}
    lines = [
        [
            show.row_title(name, row),
            show.plain(setup.traits.family),
            show.millions(setup.parameters),
            show.plain(", ".join(dict.fromkeys(model.name for model in setup.models.values()))),
            show.plain(setup.traits.resources)
            + " **Trains on the test relations' names.**" * setup.traits.trains_on_unseen_names,
        ]
        for name, row in sorted(rows.items())
        for setup in [row.newest.setup]
    ]
    yield "## Methods"
    headers = ["Method", "Family", "Parameters", "Models", "Also uses"]
    yield show.markdown_table(headers, lines, "llrll")


def quoted(dataset: str) -> Iterator[str]:
    lines = [
        [name, *(show.score(x) for m in scores.values() for x in m), paper.source, paper.note]
        for name, paper in published().items()
        if (scores := paper.scores.get(dataset))
    ]
    if lines:
        yield from ("## Published figures (quoted, not measured here)", _QUOTED)
        figures = [f"{name}, m = {m}" for m in (5, 10, 15) for name in FIGURES[None].values()]
        headers = ["Method", *figures, "Quoted from", "What differs"]
        yield show.markdown_table(headers, lines, "l" + "r" * len(figures) + "ll")


def _words(row: Row) -> list[str]:
    """A record's command, `zsre-bench run --methods NAME …`, widened to its whole row."""
    try:
        words = shlex.split(row.newest.command)
    except ValueError:
        return []
    lists = {"--splits": [split for split, _ in row.data], "--seeds": row.seeds}
    widened = [
        ",".join(map(str, lists[flag])) if flag in lists else word
        for flag, word in zip(["", *words], words, strict=False)
    ]
    if "--tracks" in widened:
        del widened[(at := widened.index("--tracks")) : at + 2]
    return [*widened, "--tracks", row.track] if row.track else widened

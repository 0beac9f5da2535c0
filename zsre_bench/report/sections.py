"""The markdown tables of a leaderboard."""

from collections.abc import Callable, Iterator, Sequence

from zsre_bench.report import formatting as show
from zsre_bench.report.conditions import caution, conditions, rows_taken
from zsre_bench.report.grouping import grouped
from zsre_bench.report.marks import extras, notes
from zsre_bench.report.published import CAVEAT, published
from zsre_bench.report.rows import FIGURES, Row
from zsre_bench.report.tables import Table, leads, lines, samples
from zsre_bench.tracks import SKEWED


def opening(tables: Sequence[Table]) -> Iterator[str]:
    """What a page begins with."""
    found = conditions(samples(tables)).items()
    yield "\n".join(f"- **{name}:** {show.plain(text)}" for name, text in found)
    if warning := caution(tables[0].sample.dataset):
        yield f"**{warning}**"


def footnotes(tables: Sequence[Table]) -> str:
    """A backslash ends a line within a paragraph."""
    return "\\\n".join(map(show.plain, notes(samples(tables))))


def heading(table: Table) -> str:
    return f"## {show.plain(table.heading)}"


def caption(table: Table) -> str:
    data = table.sample.data
    text = rows_taken(data).capitalize()
    if not (data.train_cap and data.test_cap):
        copies = sorted({r.data.dataset_rows for row in table.rows for r in row.records})
        text += f", from a copy with {' or '.join(f'{rows:,}' for rows in copies)} rows"
    text += ", less the seen rows held back for this track" * bool(data.train_rows_held_back)
    has_own_cap = any(row.newest.setup.train_cap for row in table.rows)
    choice = " A method may train on fewer." * has_own_cap
    return f"{text} (data `{data.common_hash[:8]}`).{choice}"


def overview(tables: Sequence[Table], figures: Sequence[str]) -> str:
    """The papers' layout: methods down, and the figures for each m across."""
    headers = ["Method"]
    leaders: list[Row] = []
    for table in tables:
        kind = "" if table.sample.data.split_kind == "standard" else " (seeded)"
        headers += [f"{FIGURES[None][name]}, m = {table.sample.m}{kind}" for name in figures]
        leaders += table.rows[:1] if any(leads(table.rows[:2])) else []

    def cells(row: Row | None) -> list[str]:
        if row is None:
            return [show.MISSING] * len(figures)
        texts = [show.score(row.mean(f), row.deviation() if f == "f1" else None) for f in figures]
        return [*texts[:-1], f"**{texts[-1]}**" if row in leaders else texts[-1]]

    body = [
        [
            show.plain(show.title(line.sample, line.label)),
            *(cell for table in tables for cell in cells(line.rows.get(table))),
        ]
        for line in lines(tables)
    ]
    return show.markdown_table(headers, body, "l" + "r" * (len(headers) - 1))


def ranking(table: Table) -> str:
    figures, timed = FIGURES[table.track], not table.track
    with_skewed = timed and table.sample.setup.traits.transductive
    headers = ["#", "Method", *figures.values(), *["F1, skewed"] * with_skewed, "Lead", "Seeds"]
    headers += ["Inference", "Training", "Hardware"] if timed else ["Note"]
    body = []
    for rank, (row, lead) in enumerate(zip(table.rows, leads(table.rows), strict=True), 1):
        place = str(rank) if table.ranked and not row.obstacle else ""
        line = [place, show.plain(show.title(row.newest)), *show.figures(row)]
        line += [_skewed(row)] if with_skewed else []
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
    block = "\n".join(f"    {part}" for text in texts for part in text.splitlines())
    return f"To repeat these rows:\n\n{block}"


def methods(tables: Sequence[Table]) -> Iterator[str]:
    records = {record.method: record for record in samples(tables)}
    body = [
        [
            show.plain(show.title(record)),
            show.plain(name),
            show.plain(record.setup.traits.family),
            show.millions(record.setup.parameters),
            show.plain(", ".join(dict.fromkeys(m.name for m in record.setup.models.values()))),
            show.plain(extras(record)),
        ]
        for name, record in sorted(records.items())
    ]
    if body:
        headers = ["Method", "In commands", "Family", "Parameters", "Models", "Also had"]
        yield from ("## Methods", show.markdown_table(headers, body, "lllrll"))


def quoted(dataset: str) -> Iterator[str]:
    body = [
        [name, *(show.score(x) for m in scores.values() for x in m), paper.source, paper.note]
        for name, paper in published().items()
        if (scores := paper.scores.get(dataset))
    ]
    if body:
        yield from ("## Published figures (quoted, not measured here)", CAVEAT)
        figures = [f"{name}, m = {m}" for m in (5, 10, 15) for name in FIGURES[None].values()]
        headers = ["Method", *figures, "Quoted from", "What differs"]
        yield show.markdown_table(headers, body, "l" + "r" * len(figures) + "ll")


def _skewed(row: Row) -> str:
    if not all(SKEWED in record.tracks_taken for record in row.records):
        return show.MISSING
    skewed = Row(row.records, SKEWED)
    return show.score(skewed.mean(), skewed.deviation())


def _breakdown(table: Table, noun: str, figures: Callable[[Row], dict[int, float]]) -> str:
    rows = [
        (show.title(r.newest, n), figures(r)) for n, r in table.by_name.items() if not r.obstacle
    ]
    numbers = list(rows[0][1]) if rows else []
    if len(numbers) < 2:
        return ""
    headers = [FIGURES[table.track][table.rows[0].ranked_by], *(f"{noun} {n}" for n in numbers)]
    body = [[show.plain(name), *map(show.score, each.values())] for name, each in rows]
    return show.markdown_table(headers, body, "l" + "r" * len(numbers))

"""The tables as JSON, CSV and LaTeX."""

import csv
import io
import json
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from zsre_bench.data.tables import guard_cell
from zsre_bench.report import formatting as show
from zsre_bench.report.rows import FIGURES, Row
from zsre_bench.report.tables import Table, by_board, leads, lines, main_tables

_LATEX = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "-": "{-}"}  # or they join the \\ above, or a dash
    | {
        letter: rf"\text{name}{{}}"
        for letter, name in zip(
            "\\~^<>|",
            ("backslash", "asciitilde", "asciicircum", "less", "greater", "bar"),
            strict=True,
        )
    }
)


def as_json(tables: Sequence[Table]) -> str:
    return json.dumps([_fields(row) for table in tables for row in table.rows], indent=1) + "\n"


def as_csv(tables: Sequence[Table]) -> str:
    """One line for each row. A nested field gets a column for each of its own."""
    rows = [dict(_flat(_fields(row))) for table in tables for row in table.rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({k: 0 for row in rows for k in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_latex(tables: Sequence[Table]) -> str:
    """A booktabs table in the papers' layout for each board, and one for each other table."""
    blocks: list[str] = []
    for own in by_board(tables):
        main = main_tables(own)
        groups = [main] * bool(main) + [[t] for t in own if t not in main]
        blocks += map(_latex_table, groups)
    return "\n\n".join(["% Needs \\usepackage{booktabs}.", *blocks]) + "\n"


def _fields(row: Row) -> dict[str, JsonValue]:
    record, times = row.newest, row.times
    figures: dict[str, JsonValue] = {}
    for name in () if row.obstacle else FIGURES[row.track]:
        figures |= {name: row.mean(name), f"{name}_sd": row.deviation(name)}
    return {
        "suite": record.suite,
        "dataset": record.dataset,
        "track": row.track or "standard",
        "m": record.m,
        "method": record.method,
        "split_kind": record.data.split_kind,
        "splits": len(row.data),
        "seeds": len(row.seeds),
        "complete": row.complete,
        "ranked": not row.unranked_because,
        "external": record.setup.external,
        **figures,
        "by_split": {} if row.obstacle else {str(n): x for n, x in row.by_split().items()},
        "obstacle": row.obstacle,
        "sentences_per_second": times.sentences_per_second if times else None,
        "sentences_per_second_low": times.interval[0] if times and times.interval else None,
        "sentences_per_second_high": times.interval[1] if times and times.interval else None,
        "timed_in_turns": bool(times and times.in_turns),
        "training_seconds": times.training_seconds if times else None,
        "shared_device": bool(times and times.shared_device),
        "hardware": times.hardware if times else None,
        "number_format": record.setup.precision,
        "parameters": record.setup.parameters,
        "terms": record.terms,
        "traits": record.setup.traits.model_dump(),
    }


def _flat(fields: dict[str, JsonValue], prefix: str = "") -> Iterator[tuple[str, JsonValue]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{name}.")
        else:
            yield prefix + name, guard_cell(value) if isinstance(value, str) else value


def _latex_table(tables: Sequence[Table]) -> str:
    figures, sample = FIGURES[tables[0].track], tables[0].sample
    leaders = [t.rows[0] for t in tables if t.ranked and leads(t.rows[:2])[0]]

    def cells(row: Row | None) -> list[str]:
        if row is None or row.obstacle:
            return ["n/a" if row else "--"] * len(figures)
        last = show.score(row.mean(), row.deviation()).replace("±", r"$\pm$")
        means = [show.score(row.mean(name)) for name in figures]
        return [*means[:-1], rf"\textbf{{{last}}}" if row in leaders else last]

    rows = [
        [_latex(line.label), *(cell for table in tables for cell in cells(line.rows.get(table)))]
        for line in lines(tables)
    ]
    headers = ["Method", *list(figures.values()) * len(tables)]
    spans = [rf"\multicolumn{{{len(figures)}}}{{c}}{{$m={t.sample.m}$}}" for t in tables]
    title = f"{sample.dataset}, {sample.suite} suite: {'; '.join(t.heading for t in tables)}"
    text = [
        f"% {' '.join(title.split())}",
        rf"\begin{{tabular}}{{l{'r' * (len(headers) - 1)}}}",
        r"\toprule",
        _latex_line(["", *spans]),
        _latex_line(headers),
        r"\midrule",
        *map(_latex_line, rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(text)


def _latex_line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)

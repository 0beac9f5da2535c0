"""Tables as people save them: finding the header, the separator and the quoting."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, islice, zip_longest
from pathlib import Path

from zsre_bench.data.files import (
    MAX_CHARACTERS,
    Located,
    blaming,
    field_name,
    listing,
    without_repeats,
)
from zsre_bench.errors import UserError

# A spreadsheet would run such a cell as a formula, unless an apostrophe stands before it.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-][\d.,]*\d([eE][+-]?\d+)?%?", re.ASCII)
_QUOTED = re.compile(r' ?"[^"]*(""[^"]*)*"')
_FENCE = re.compile(r"\s*```+\w*\s*")
_OFTEN_UNQUOTED = "\t|"
_LINES_ABOVE_HEADER = 20
_LINES_TO_JUDGE_QUOTING = 1000

Cells = Sequence[str]


@dataclass(frozen=True)
class Columns:
    """What a header must have, as a test and in words. `known` are the names that are read."""

    suffice: Callable[[Collection[str]], bool]
    needed: str
    known: Collection[str] = ()


class NoHeaderError(ValueError):
    pass


def guard_cell(text: str) -> str:
    """Text for a CSV cell that no spreadsheet runs. Reading it back removes the guard."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def read_csv(path: Path, lines: Iterator[str], columns: Columns) -> Iterator[Located]:
    csv.field_size_limit(max(MAX_CHARACTERS, csv.field_size_limit()))  # it is the whole process's
    top = list(islice(lines, _LINES_ABOVE_HEADER + 1))
    readings = {d: [next(csv.reader([line], delimiter=d), []) for line in top] for d in ",|\t;"}
    delimiter, above = _find_header(readings, columns)
    header = readings[delimiter][above]
    # Unless the header has them too, a leading space is text, and offsets count it.
    spaced = f"{delimiter} " in top[above]
    rows = _rows(path, chain(top[above + 1 :], lines), above + 1, delimiter, len(header), spaced)
    if spaced:
        [header] = csv.reader([top[above]], delimiter=delimiter, skipinitialspace=True)
    advice = f"Put quotes around text with {delimiter!r}"
    return _records(header, ((place, list(map(_unguard, c))) for place, c in rows), advice)


def read_sheet(place: str, rows: Iterable[Sequence[object]], columns: Columns) -> Iterator[Located]:
    texts = ([_as_text(value) for value in row] for row in rows)
    top = list(islice(texts, _LINES_ABOVE_HEADER + 1))
    _, above = _find_header({"": top}, columns)
    body = enumerate(chain(top[above + 1 :], texts), above + 2)
    located = ((f"{place}, row {number}", cells) for number, cells in body)
    return _records(top[above], located, "Give that column a name")


def filled_rows(rows: Iterable[tuple[str, Cells]]) -> Iterator[tuple[str, Cells]]:
    """Without blank rows, or the markdown fence that comes with text copied from a chat."""
    has_begun = has_ended = False
    for place, cells in rows:
        if _filled(cells):
            if has_ended:
                raise UserError(f"{place}: there is text on both sides of a ``` line. Keep one.")
            has_begun = True
            yield place, cells
        elif any(map(_FENCE.fullmatch, cells)):
            has_ended = has_begun


def _find_header(readings: dict[str, list[list[str]]], columns: Columns) -> tuple[str, int]:
    """Among ways to cut the first lines into cells, the way and the line that give a header."""
    headers = [
        (_filled(cells) > 1, -above, len(cells), way)
        for way, rows in readings.items()
        for above, cells in enumerate(rows)
        if columns.suffice(list(map(field_name, cells)))
    ]
    if not headers:
        firsts = [next(filter(_filled, rows), []) for rows in readings.values()]
        widest = max(firsts, key=len)
        found = listing(name for name in widest if name)
        raise NoHeaderError(
            f"it begins with: {found}. As a table, it needs a header with {columns.needed}"
        )
    # A title can look like a header of one column, so a wider header below it wins.
    _, minus_above, _, way = max(headers, key=lambda header: header[:3])
    above, rows = -minus_above, readings[way]
    known = [name for name in rows[above] if field_name(name) in columns.known]
    before = [cells for cells in rows[:above] if _filled(cells)]
    is_set_off = (
        above and not _filled(rows[above - 1]) and any(map(_filled, rows[above + 1 : above + 2]))
    )
    if (
        len(known) == 1
        and before
        and _filled(before[-1]) == _filled(rows[above])
        and not is_set_off
    ):
        raise ValueError(
            f"'{known[0].strip()}' on line {above + 1} could be the header below a title, or one "
            f"more entry. Make the first line a header with {columns.needed}"
        )
    return way, above


def _rows(
    path: Path, lines: Iterator[str], skipped: int, delimiter: str, width: int, spaced: bool
) -> Iterator[tuple[str, Cells]]:
    """With tabs or bars there may be no quoting, as the lines from the first quote on show."""
    is_unquoted = False
    if delimiter in _OFTEN_UNQUOTED:
        for line in lines:
            if '"' in line:
                sample = [line, *islice(lines, _LINES_TO_JUDGE_QUOTING)]
                is_unquoted = _is_unquoted(sample, delimiter, width)
                lines = chain(sample, lines)
                break
            skipped += 1
            cells = line.rstrip("\r\n").split(delimiter)
            yield f"{path}, line {skipped}", [c.lstrip(" ") for c in cells] if spaced else cells

    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        strict=True,
        skipinitialspace=spaced,
    )
    advice = 'Check its quoting: a text that has a " needs quotes around it, and its own doubled'
    while True:
        with blaming(place := f"{path}, line {skipped + reader.line_num + 1}"):
            try:
                if (row := next(reader, None)) is None:
                    return
            except csv.Error as error:
                raise ValueError(f"{error}. {advice}") from error
            if any("\n" in cell for cell in row) and _holds_rows(row, delimiter, width):
                raise ValueError(f"a quote that opens here takes in the next rows. {advice}")
        yield place, row


def _holds_rows(row: Cells, delimiter: str, width: int) -> bool:
    """Whether a cell of several lines is really several rows."""
    if delimiter in _OFTEN_UNQUOTED:
        return any("\n" in cell and cell.count(delimiter) >= max(width - 1, 1) for cell in row)
    # Prose has commas of its own, so it takes more: whole rows, whose text holds two other cells.
    lines = [line.split(delimiter) for line in delimiter.join(row).splitlines()]
    *others, text = sorted(map(str.strip, lines[0]), key=len)
    return {len(line) for line in lines} == {width} and _filled(
        [c for c in others if c in text]
    ) > 1


def _is_unquoted(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether each line is a whole row, and some quote is one that no quoting would have left."""
    rows = [line.rstrip("\r\n").split(delimiter) for line in lines if line.strip()]
    is_stray = ('"' in cell and not _QUOTED.fullmatch(cell) for row in rows for cell in row)
    return all(len(row) == width for row in rows) and any(is_stray)


def _records(header: Cells, rows: Iterable[tuple[str, Cells]], advice: str) -> Iterator[Located]:
    names = [name.strip() for name in header]
    without_repeats([(field_name(name), None) for name in names if name])
    for place, cells in filled_rows(rows):
        if _filled(cells[len(names) :]):
            with blaming(place):
                raise ValueError(f"more cells than columns. {advice}")
        is_header_again = len(names) > 1 and [cell.strip() for cell in cells] == names
        if not is_header_again:
            row = zip_longest(names, cells[: len(names)], fillvalue="")
            named = {name or f"column_{n}": c for n, (name, c) in enumerate(row, 1) if name or c}
            yield Located(place, named)


def _filled(cells: Cells) -> int:
    return sum(1 for cell in cells if cell.strip() and not _FENCE.fullmatch(cell))


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)

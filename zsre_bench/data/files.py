"""Reading JSON, JSON lines and CSV as records that know their place in the file."""

import csv
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice, pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from zsre_bench.errors import UserError

STDIN = Path("-")
MAX_CHARACTERS = 1_000_000  # in one text or one cell
# A spreadsheet would run such a cell as a formula, unless an apostrophe stands before it.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_LINES_ABOVE_HEADER = 20

HeaderTest = Callable[[Collection[str]], bool]


class Located(NamedTuple):
    """`alone` marks a file's only JSON object, which may be a record or a mapping of them."""

    place: str
    value: Any
    alone: bool = False


def read_file(path: Path, is_header: HeaderTest, columns: str) -> Iterator[Located]:
    """Stream records. The content decides the format; `columns` tells users what a CSV needs."""
    with blaming(str(path)), open_text(path) as file:
        leading = []
        for line in file:
            leading.append(line)
            if line.strip():
                break
        else:
            return
        lines = chain(leading, file)
        if re.match(r"\s*(\{\s*([\"}]|$)|\[\s*([\[{\"\]]|$))", leading[-1]):
            yield from _json(path, lines, first=leading[-1])
        else:
            yield from _table(path, lines, is_header, columns)


def open_text(path: Path) -> TextIO:
    if path == STDIN:
        return io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", newline="")
    opener = gzip.open if path.suffix == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", newline="")


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Report whatever malformed input raises as the fault of that place."""
    try:
        yield
    except KeyError as error:
        raise UserError(f"{place}: the field {error} is missing.") from error
    except json.JSONDecodeError as error:
        where = f" at line {error.lineno}" * (error.lineno > 1)
        raise UserError(f"{place}: not valid JSON{where} ({error.msg}).") from error
    except UnicodeError as error:
        raise UserError(f"{place}: not UTF-8 text. Save it as UTF-8.") from error
    except RecursionError as error:
        raise UserError(f"{place}: nested too deeply.") from error
    except OSError as error:
        raise UserError(f"{place}: {error.strerror or error}.") from error
    except (LookupError, TypeError, ValueError, EOFError, zlib.error, csv.Error) as error:
        raise UserError(f"{place}: {error}.") from error


def guard_cell(text: str) -> str:
    """Text for a CSV cell that no spreadsheet runs. Reading it back removes the guard."""
    return f"'{text}" if _FORMULA.match(text) else text


@lru_cache(maxsize=256)
def field_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().casefold())


def _json(path: Path, lines: Iterator[str], first: str) -> Iterator[Located]:
    """A file whose first line is a whole value, with more lines after it, is JSON lines."""
    parse = json.JSONDecoder(object_pairs_hook=_without_repeats).decode
    place = f"{path}, record 1"
    try:
        content = parse(first)
    except json.JSONDecodeError:
        content = parse("".join(lines))
    else:
        filled = (
            (f"{path}, line {n}", line.strip()) for n, line in enumerate(lines, 1) if line.strip()
        )
        place, _ = next(filled)
        if second := next(filled, None):
            yield Located(place, content)
            for place, line in chain([second], filled):
                with blaming(place):
                    content = parse(line)
                yield Located(place, content)
            return
    if isinstance(content, list):
        yield from (Located(f"{path}, record {n}", value) for n, value in enumerate(content, 1))
    else:
        yield Located(place, content, alone=True)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        repeated = next(a for a, b in pairwise(keys) if a == b)
        raise ValueError(f"'{repeated}' is given twice")
    return mapping


def _table(
    path: Path, lines: Iterator[str], is_header: HeaderTest, columns: str
) -> Iterator[Located]:
    csv.field_size_limit(MAX_CHARACTERS)
    top = list(islice(lines, _LINES_ABOVE_HEADER + 1))
    headers = [
        (len([name for name in names if name]) > 1, -above, len(names), delimiter)
        for above, line in enumerate(top)
        for delimiter in "|\t;,"
        if is_header(
            names := [field_name(c) for c in next(csv.reader([line], delimiter=delimiter), [])]
        )
    ]
    if not headers:
        raise ValueError(f"it is not JSON, and as CSV it needs a header with {columns}")
    # A title can look like a header of one column, so a wider header below it wins.
    _, minus_above, _, delimiter = max(headers, key=lambda header: (*header[:3], header[3] == ","))
    above = -minus_above
    spaced = (
        f"{delimiter} " in top[above]
    )  # otherwise a leading space is text, and offsets count it
    reader = csv.reader(
        chain(top[above:], lines), delimiter=delimiter, strict=True, skipinitialspace=spaced
    )
    header = [name.strip() for name in next(reader)]
    _without_repeats([(field_name(name), None) for name in header if name])
    while True:
        with blaming(place := f"{path}, line {above + reader.line_num + 1}"):
            if (cells := next(reader, None)) is None:
                return
            if any(cell.strip() for cell in cells[len(header) :]):
                raise ValueError(
                    f"more cells than columns. Put quotes around text with {delimiter!r}"
                )
        if any(map(str.strip, cells)) and [cell.strip() for cell in cells] != header:
            row = zip_longest(header, map(_unguard, cells[: len(header)]), fillvalue="")
            named = {name or f"column_{n}": c for n, (name, c) in enumerate(row, 1) if name or c}
            yield Located(place, named)


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

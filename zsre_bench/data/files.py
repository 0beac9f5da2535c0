"""Opening a user's file, and blaming its faults on their place in it."""

import csv
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from zsre_bench.errors import UserError

STDIN = Path("-")
MAX_CHARACTERS = 1_000_000  # in one text or one cell
_MOST_EXPANSION, _ALWAYS_UNPACKED = 100, 2**25  # text packs about five to one


class Located(NamedTuple):
    """`alone` marks a file's only JSON object, which may be a record or a mapping of them."""

    place: str
    value: Any
    alone: bool = False


def suffix_of(path: Path) -> str:
    """In lower case, and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_text(path: Path) -> TextIO:
    if path == STDIN:
        return io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", newline="")
    if path.suffix.lower() == ".gz":
        return io.TextIOWrapper(_BoundedGzip(path), "utf-8-sig", newline="")
    return path.open(encoding="utf-8-sig", newline="")


def refuse_bomb(path: Path, unpacked: int) -> None:
    if unpacked > _ALWAYS_UNPACKED and unpacked > _MOST_EXPANSION * path.stat().st_size:
        raise ValueError(
            f"it unpacks to over {_MOST_EXPANSION} times its size, which real text does not. "
            "If you trust it, unpack it or save it as CSV first"
        )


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
    except AttributeError as error:
        raise UserError(f"{place}: a field holds the wrong kind of value ({error}).") from error
    except (LookupError, TypeError, ValueError, EOFError, zlib.error, csv.Error) as error:
        raise UserError(f"{place}: {error}.") from error


@lru_cache(maxsize=256)
def field_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().casefold())


def as_position(value: Any) -> int:
    """Spreadsheets and data frames also write 12 as "12" or 12.0."""
    if type(value) is int:
        return value
    if not re.fullmatch(r"\s*\d+(\.0*)?\s*", str(value)):
        raise ValueError(f"the position {value!r} is not a whole number")
    return int(float(value))


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        repeated = next(a for a, b in pairwise(keys) if a == b)
        raise ValueError(f"'{repeated}' is given twice")
    return mapping


def listing(names: Iterable[object]) -> str:
    """A few of a file's own names, for a message."""
    texts = [str(name)[:30] for name in names]
    return ", ".join(texts[:12]) + ", …" * (len(texts) > 12) or "none"


class _BoundedGzip(gzip.GzipFile):
    def read1(self, size: int = -1) -> bytes:
        refuse_bomb(Path(self.name), self.tell())
        return super().read1(size)

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(self.read1, b""))
        return super().read(size)

"""Turning files of examples and relations into the package's types."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from operator import index
from pathlib import Path
from typing import Any

from zsre_bench.data.examples import Example, Relation, Row, Span
from zsre_bench.errors import UserError

_WORD = re.compile(r"\w+|[^\w\s]")


def read_rows(path: Path) -> list[Row]:
    """Read FewRel's native JSON, or records as a JSON list or JSON lines."""
    rows = []
    for place, record in read_records(path):
        with blaming(path, place):
            rows.append(Row.of(_example(record), _string(record, "relation")))
    return rows


def read_relations(path: Path) -> list[Relation]:
    """Read entries of `relation`, `label_name`, `description` and `aliases`."""
    relations = []
    for place, entry in read_records(path):
        with blaming(path, place):
            relations.append(
                Relation(
                    id=_string(entry, "relation"),
                    label=_string(entry, "label_name"),
                    description=_string(entry, "description") if entry.get("description") else "",
                    aliases=_strings(entry, "aliases") if entry.get("aliases") else (),
                )
            )
    for name, count in Counter(relation.id for relation in relations).items():
        if count > 1:
            raise UserError(f"{path}: {count} relations have the id '{name}'. Keep one.")
    return relations


def read_records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each JSON record of a file, with the words that tell a user where it is."""
    opener = gzip.open if path.suffix == ".gz" else open
    with blaming(path), opener(path, "rt", encoding="utf-8-sig") as file:
        if ".jsonl" in path.suffixes:
            for number, line in enumerate(file, 1):
                if line.strip():
                    with blaming(path, f"line {number}"):
                        record = json.loads(line)
                    yield f"line {number}", record
        elif isinstance(content := json.load(file), dict):
            for relation, records in content.items():
                for number, record in enumerate(records, 1):
                    yield f"{relation}, record {number}", {**record, "relation": relation}
        else:
            for number, record in enumerate(content, 1):
                yield f"record {number}", record


@contextmanager
def blaming(path: Path, place: str = "") -> Iterator[None]:
    """Report whatever a malformed file raises as that file's fault."""
    try:
        yield
    except (LookupError, TypeError, ValueError, OSError, EOFError, zlib.error) as error:
        cause = str(error)
        if isinstance(error, KeyError):
            cause = f"the field {error} is missing"
        elif isinstance(error, json.JSONDecodeError):
            cause = f"not valid JSON ({error.msg if place else error})"
        elif isinstance(error, UnicodeDecodeError):
            cause = "not UTF-8 text; save it as UTF-8"
        raise UserError(f"{path}{', ' if place else ''}{place}: {cause}.") from error


def _example(record: Any) -> Example:
    if "h" in record:
        words = _strings(record, "tokens" if "tokens" in record else "token")
        return Example(words, _span(record["h"]), _span(record["t"]))
    words = tuple(_WORD.findall(_string(record, "text")))
    head, tail = (_first_mention(words, _string(record, name)) for name in ("head", "tail"))
    return Example(words, head, tail)


def _span(entity: Any) -> Span:
    if isinstance(entity, dict):
        start, end = entity["pos"]
        return Span(index(start), index(end))
    positions = entity[2][0]  # FewRel lists every mention; the field uses the first
    return Span(index(positions[0]), index(positions[-1]) + 1)


def _first_mention(words: tuple[str, ...], entity: str) -> Span:
    wanted = tuple(_WORD.findall(entity))
    for start in range(len(words)):
        if wanted and words[start : start + len(wanted)] == wanted:
            return Span(start, start + len(wanted))
    raise ValueError(f"the entity '{entity}' does not occur in the text as whole words")


def _string(record: Any, field: str) -> str:
    if not isinstance(value := record[field], str):
        raise TypeError(f"'{field}' must be a string")
    return value


def _strings(record: Any, field: str) -> tuple[str, ...]:
    values = record[field]
    if not isinstance(values, list) or set(map(type, values)) - {str}:
        raise TypeError(f"'{field}' must be a list of strings")
    return tuple(values)

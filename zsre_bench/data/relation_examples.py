"""The labelled examples that a relation may list in a user's file."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from zsre_bench.data.example_formats import make_entry
from zsre_bench.data.examples import Example, Relation
from zsre_bench.data.files import blaming

_TAG = "<e1>"
#: How a warning names those that say nothing of their entities.
UNMARKED = "examples without entities"


def examples_of(relation: Relation, value: Any, place: str, unread: set[str]) -> Iterator[Example]:
    """Each is a record in any format of examples, or a sentence with SemEval's tags."""
    for number, given in enumerate(_listed(value), 1):
        if isinstance(given, Example):
            yield given
        elif isinstance(given, str) and _TAG not in given:
            unread.add(UNMARKED)
        else:
            with blaming(where := f"{place}, example {number}"):
                entry = make_entry(where, {"text": given} if isinstance(given, str) else given)
                own = (relation.id, relation.label)
                if entry.is_labelled and not {entry.relation, entry.label} & {*own}:
                    raise ValueError(f"its own relation is {entry.relation!r}, not {own[0]!r}")
            yield entry.in_its_sentences()


def _listed(value: Any) -> list[Any]:
    """A spreadsheet's cell has JSON, or an example on each line."""
    if isinstance(value, str) and value.lstrip().startswith(('{"', '[{"', '["')):
        value = json.loads(value)
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()]
    return [value] if isinstance(value, Mapping | Example) else list(value)

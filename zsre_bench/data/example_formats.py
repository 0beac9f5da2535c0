"""Every format of examples in circulation, turned into `Example` at the border."""

import json
import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zsre_bench.data.examples import Example, Span
from zsre_bench.data.files import MAX_CHARACTERS, blaming, field_name, read_file
from zsre_bench.data.mentions import Characters, inside_word
from zsre_bench.errors import UserError

_NEEDED = "text, head and tail"


@dataclass(frozen=True, slots=True)
class Entry:
    """An example as a file gave it. `label` is its relation's name, where `relation` is an id."""

    place: str
    fields: Mapping[str, Any]
    example: Example
    relation: str | None
    label: str | None = None
    cuts_a_word: bool = False


def read_entries(path: Path, *, check_names: bool = True) -> Iterator[Entry]:
    further_edges = cut_words = 0
    for place, record in _records(path):
        with blaming(place):
            entry = make_entry(place, record, check_names=check_names)
            further_edges += max(len(record.get("edgeSet", ())) - 1, 0)
        cut_words += entry.cuts_a_word
        yield entry
    if cut_words:
        note = (
            "%s: %d rows have a span that cuts a word. Spans count characters and exclude the end."
        )
        logging.getLogger(__name__).warning(note, path, cut_words)
    if further_edges:
        note = "%s: took each record's first edge, as the benchmark does, and left out %d others."
        logging.getLogger(__name__).warning(note, path, further_edges)


def make_entry(place: str, record: Any, *, check_names: bool = True) -> Entry:
    if not isinstance(record, Mapping):
        raise TypeError(f"a record must be an object with {_NEEDED}, not {type(record).__name__}")
    fields = {field_name(name): value for name, value in record.items()}
    relation, label, cuts_a_word = fields.get("relation"), None, False
    if "edgeset" in fields:  # ZS-BERT's Wiki format
        if not fields["edgeset"]:
            raise ValueError("the record has no edge, so it has no entities")
        edge = fields["edgeset"][0]
        example = Example(_words(fields), _covering(edge["left"]), _covering(edge["right"]))
        relation = edge.get("kbID")
    elif "subj_start" in fields:  # TACRED, whose ends are included
        head, tail = (
            _covering([fields[f"{e}_start"], fields[f"{e}_end"]]) for e in ("subj", "obj")
        )
        example = Example(_words(fields), head, tail)
    elif "h" in fields and fields.keys() & {"token", "tokens"}:
        example = _from_named_spans(_words(fields), fields["h"], fields["t"], check_names)
    elif fields.keys() >= {"tokens", "head", "label"}:  # RelationPrompt
        example = Example(_words(fields), _covering(fields["head"]), _covering(fields["tail"]))
        label = fields.get("label")
        relation = fields.get("label_id") or label
    else:
        example, cuts_a_word = _from_text(fields)
    if not isinstance(relation, str | int | None):
        raise TypeError("'relation' must be one name")
    name = "" if relation is None else str(relation).strip()
    return Entry(place, record, example, name or None, label, cuts_a_word)


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    def is_header(names: Collection[str]) -> bool:
        return {"text", "head", "tail"} <= {name.removesuffix("_start") for name in names}

    for place, value, alone in read_file(path, is_header, f"the columns {_NEEDED}"):
        if isinstance(value, dict) and "triplets" in value:
            if not _is_list_of_objects(value["triplets"]) or not value["triplets"]:
                raise UserError(f"{place}: the record has no triplet, so it has no entities.")
            yield from ((place, triplet) for triplet in value["triplets"])
        elif alone and all(map(_is_list_of_objects, value.values())):  # FewRel's own format
            for key, records in value.items():
                for number, record in enumerate(records, 1):
                    where = f"{path}, '{key}' record {number}"
                    if len(value) == 1 and not isinstance(record.get("h"), list):
                        yield where, record  # a wrapper, such as {"data": [...]}
                    elif record.setdefault("relation", key) == key:
                        yield where, record
                    else:
                        raise UserError(f"{where}: it has another relation. Give one list of rows.")
        else:
            yield place, value


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _from_named_spans(words: tuple[str, ...], head: Any, tail: Any, check_names: bool) -> Example:
    """OpenNRE's `{name, pos}`, or FewRel's `[name, id, mentions]`, of which the first counts."""
    named = [
        (e.get("name"), _span(*e["pos"])) if isinstance(e, dict) else (e[0], _covering(e[2][0]))
        for e in (head, tail)
    ]
    example = Example(words, named[0][1], named[1][1])
    for name, span in named if check_names else ():
        if name and _squeezed(str(name)) != _squeezed(held := example.text(span)):
            raise ValueError(
                f"the entity is named {name!r}, but the words {list(span)} are {held[:80]!r}. "
                "Positions count words from 0, not characters, and exclude the end"
            )
    return example


def _from_text(fields: Mapping[str, Any]) -> tuple[Example, bool]:
    if not isinstance(text := fields.get("text"), str) or not text.strip():
        raise ValueError(f"a row needs {_NEEDED}, and this one has no text")
    _check_text(text)
    head, tail = (_entity(text, fields, name) for name in ("head", "tail"))
    ends = [end for entity in (head, tail) if isinstance(entity, tuple) for end in entity]
    return Example.from_text(text, head, tail), any(inside_word(text, end) for end in ends)


def _entity(text: str, fields: Mapping[str, Any], name: str) -> str | Characters:
    entity = fields.get(name, fields.get(name[0]))  # OpenNRE's `h` and `t` also go with `text`
    if isinstance(entity, str) and entity.startswith('{"') and entity not in text:
        entity = json.loads(entity)  # an object in a CSV cell
    if fields.get(f"{name}_start") not in (None, ""):
        entity = {"name": entity, **{end: fields[f"{name}_{end}"] for end in ("start", "end")}}
    if entity is None or entity == "":
        raise ValueError(
            f"a row needs {_NEEDED}, and this one has no {name}. zsre-bench does not find "
            'entities: give each as its string, or as {"start", "end"} in characters'
        )
    if isinstance(entity, str | int):
        return str(entity)
    if not isinstance(entity, Mapping):
        raise TypeError(f'the {name} must be its string, or {{"start", "end"}} in characters')
    start, end = map(_position, entity.get("pos") or (entity["start"], entity["end"]))
    said = entity.get("name") or entity.get("text")
    if said and _squeezed(str(said)) != _squeezed(text[start:end]):
        raise ValueError(
            f"the {name} is named {said!r}, but the characters {start} to {end} are "
            f"{text[start:end][:80]!r}. They count from 0 and exclude the end"
        )
    return start, end


def _words(fields: Mapping[str, Any]) -> tuple[str, ...]:
    words = fields["token" if "token" in fields else "tokens"]
    if not isinstance(words, list) or set(map(type, words)) - {str}:
        raise TypeError("the tokens must be a list of strings")
    _check_text(" ".join(words))
    return tuple(words)


def _check_text(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the text is longer than {MAX_CHARACTERS:,} characters")
    text.encode()  # JSON can spell half of a surrogate pair, which no tokeniser takes


def _covering(positions: Sequence[Any]) -> Span:
    if not positions:
        raise ValueError("an entity has no positions")
    return Span(_position(positions[0]), _position(positions[-1]) + 1)


def _span(*positions: Any) -> Span:
    if len(positions) != 2:
        raise ValueError("'pos' must be [start, end]")
    return Span(*map(_position, positions))


def _position(value: Any) -> int:
    if type(value) is int:
        return value
    if not re.fullmatch(r"\s*\d+(\.0*)?\s*", str(value)):
        raise ValueError(f"the position {value!r} is not a whole number")
    return int(float(value))


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())

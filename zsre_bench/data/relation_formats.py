"""Every way to list relations, turned into `Relation` at the border."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from zsre_bench.config import parse_yaml
from zsre_bench.data.containers import read_file
from zsre_bench.data.entries import SPLIT_NAMES, read_entries
from zsre_bench.data.example_formats import Entry
from zsre_bench.data.examples import EntityTypes, Relation
from zsre_bench.data.files import STDIN, blaming, field_name, listing, open_text, suffix_of
from zsre_bench.data.none_class import is_none, report_none
from zsre_bench.data.relation_examples import examples_of
from zsre_bench.data.tables import Columns, filled_rows
from zsre_bench.errors import UserError

MAX_RELATIONS = 10_000
_IDS = ("id", "relation")
_LABELS = ("label", "label_name", "name")
_DETAILS = ("description", "aliases", "template", "symmetric", "head_types", "tail_types")
_FIELDS = {*_IDS, *_LABELS, *_DETAILS, "examples"}
_WRAPPERS = {"relations", "relation_types", "labels", "names", "classes", "types", "candidates"}
_NUMBERED = re.compile(r"P?\d+")
_NOTHING = ("No description defined", "null", "~")  # FewRel's placeholder, and YAML's

_Item = tuple[str, str | None, Any]  # its place, its key in a mapping, and its value
RelationsLike = Path | str | Mapping[str, Any] | Iterable[str | Relation | Mapping[str, Any]]


def as_relations(source: RelationsLike) -> list[Relation]:
    """From a file, or from Python values in any shape that a file may have."""
    if isinstance(source, Path | str):
        path = Path(source)
        place, items = str(path), _read(path)
    else:
        place, items = "The relations", _items("The relations", source)
    relations = []
    unread: set[str] = set()
    for where, key, value in items:
        with blaming(where):
            relations.append(_relation(where, key, value, unread))
        if len(relations) > MAX_RELATIONS:
            raise UserError(f"{place}: more than {MAX_RELATIONS:,} relations.")
    if not relations:
        raise UserError(f"{place}: there is no relation. Give at least one name.")
    for name, count in Counter(relation.id for relation in relations).items():
        if count > 1:
            raise UserError(f"{place}: {count} relations have the id '{name}'. Keep one.")
    if unread:
        note = (
            "%s: these fields are not used: %s. Read are id, name, description, aliases, "
            "template, symmetric, head_types, tail_types and examples."
        )
        logging.getLogger(__name__).warning(note, place, listing(sorted(unread)))
    warn_if_nameless(relations)
    if twice := [name for name, n in Counter(r.label for r in relations).items() if n > 1]:
        note = "%s: several relations have the label %s, so they are hard to tell apart."
        logging.getLogger(__name__).warning(note, place, ", ".join(map(repr, twice[:5])))
    return relations


def relations_named_in(examples: Path, none: str | None = None) -> list[Relation]:
    """The relations that a file of labelled examples mentions; none if it is empty."""
    if (examples.exists() and not examples.is_file()) or examples == STDIN:
        raise UserError("Input that can be read only once needs its candidates in --relations.")
    entries = {entry.relation: entry for entry in read_entries(examples)}
    report_none(str(examples), list(filter(None, entries)), none)
    relations = [
        named_by(entry) for name, entry in entries.items() if name and not is_none(name, none)
    ]
    if entries and not relations:
        raise UserError(f"{examples} names no relations. Give the candidates with --relations.")
    return relations


def warn_if_nameless(relations: Iterable[Relation]) -> None:
    if all(_NUMBERED.fullmatch(r.label) and not r.description for r in relations):
        note = "The relations have ids but no names to match. Name them with --relations."
        logging.getLogger(__name__).warning(note)


def named(name: str, label: str | None = None) -> Relation:
    """A relation known by its name alone, in which underscores read as spaces."""
    return Relation(name, label or name.replace("_", " ").strip() or name)


def named_by(entry: Entry) -> Relation:
    """All that a labelled row says of its relation."""
    description = "" if entry.description in _NOTHING else entry.description
    return replace(named(entry.relation or "", entry.label), description=description)


def with_entity_types(relations: Iterable[Relation], path: Path) -> list[Relation]:
    """Add what a file in RE-Matching's format says of each."""
    types = {}
    for place, entry, _ in read_file(
        path, Columns(lambda _: False, "RE-Matching's JSON in its place")
    ):
        with blaming(place):
            words = entry["description"]
            description = words if isinstance(words, str) else " ".join(words)
            types[entry["relation"]] = EntityTypes(
                _list(entry["h"]), _list(entry["t"]), description
            )
    return [
        replace(relation, entity_types=types.get(relation.id, relation.entity_types))
        for relation in relations
    ]


def _read(path: Path) -> Iterator[_Item]:
    if suffix_of(path) in (".yaml", ".yml"):
        yield from _items(str(path), _read_yaml(path))
    elif suffix_of(path) == ".txt":
        with blaming(str(path)), open_text(path) as file:
            rows = filled_rows((f"{path}, line {n}", [line]) for n, line in enumerate(file, 1))
            yield from ((place, None, name) for place, [name] in rows)
    else:
        needed = "a column `name`, `label` or `id` (a bare list of names goes in a .txt file)"
        for place, value, alone in read_file(
            path, Columns(lambda names: bool({*_IDS, *_LABELS} & set(names)), needed, _FIELDS)
        ):
            if alone and not (value.keys() <= _FIELDS and value.keys() & {*_IDS, *_LABELS}):
                yield from _items(str(path), value)
            else:
                yield place, None, value


def _read_yaml(path: Path) -> Any:
    with blaming(str(path)), open_text(path) as file:
        content = parse_yaml(file.read(), _TextLoader)
    if not isinstance(content, list | dict | None):
        raise UserError(f"{path}: expected a list of names (each after '- '), or a mapping.")
    return content or []


class _TextLoader(yaml.BaseLoader):
    """Every value stays text, so `no` and `007` keep their spelling, and no key may repeat."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        for key, count in Counter(
            str(key.value) for key, _ in node.value if key.id == "scalar"
        ).items():
            if count > 1:
                raise ValueError(f"'{key}' is given twice")
        return super().construct_mapping(node, deep)


def _items(place: str, content: Any) -> Iterator[_Item]:
    if isinstance(content, Mapping) and all(
        isinstance(v, list | Mapping) for v in content.values()
    ):
        keys = [field_name(str(key)) for key in content]
        if keys and set(keys) <= SPLIT_NAMES and all(isinstance(v, list) for v in content.values()):
            raise UserError(
                f"{place}: its keys ({listing(content)}) name splits, and not relations. "
                "Give one list of the relations."
            )
        if len(keys) == 1 and keys[0] in _WRAPPERS:
            [content] = content.values()
    if isinstance(content, Mapping):
        return ((f"{place}, '{key}'", key, value) for key, value in content.items())
    return ((f"{place}, entry {n}", None, value) for n, value in enumerate(content, 1))


def _relation(place: str, key: str | None, value: Any, unread: set[str]) -> Relation:
    """Adds to `unread` the fields that hold something and are of no use."""
    if isinstance(value, Relation):
        lists = ("aliases", "head_types", "tail_types", "examples")
        hashable: dict[str, Any] = {name: tuple(getattr(value, name)) for name in lists}
        return replace(value, **hashable)
    if isinstance(value, Mapping):
        fields = {field_name(name): item for name, item in value.items()}
        if key is None and len(value) == 1 and not fields.keys() & {*_IDS, *_LABELS}:
            return _relation(place, *next(iter(value.items())), unread)  # `- name: description`
        unread.update(name for name in fields.keys() - _FIELDS if fields[name])
        if key is not None or "id" in fields:
            fields = {
                name: item for name, item in fields.items() if name == "id" or item not in _NOTHING
            }
    elif isinstance(value, list | tuple):
        if not 1 <= len(value) <= 2 or _is_group(key, value):
            raise ValueError(
                "a list here stands for one relation's [name, description]. If these are several "
                "relations, list them under `relations:`; if one, give `label:` and `description:`"
            )
        fields = dict(zip(("label", "description"), value, strict=False))
    else:
        is_number = key is not None and str(value).isdigit()  # as in OpenNRE's rel2id.json
        fields = {"name" if key is None else "description": None if is_number else value}

    given = {
        field: text for field in (*_IDS, "name", *_LABELS) if (text := _text(fields.get(field)))
    }
    if not (identifier := _text(key) or next(iter(given.values()), "")):
        raise ValueError("a relation needs a name")
    labels = [given[field] for field in (*_LABELS, "relation") if field in given] + [identifier]
    label = min(labels, key=lambda text: bool(_NUMBERED.fullmatch(text)))  # a name before a number
    unread.update(field for field, text in given.items() if text not in (identifier, label))
    description = _text(fields.get("description"))
    relation = Relation(
        id=identifier,
        label=named(label).label,
        description="" if description in _NOTHING else description,
        aliases=_list(fields.get("aliases") or ()),
        template=_text(fields.get("template")),
        symmetric=_is_symmetric(fields.get("symmetric")),
    )
    head, tail = (_list(fields.get(f"{entity}_types") or ()) for entity in ("head", "tail"))
    types = EntityTypes(head, tail, relation.definition) if head and tail else None
    listed = () if fields.get("examples") in _NOTHING else fields.get("examples") or ()
    examples = tuple(examples_of(relation, listed, place, unread))
    return replace(
        relation, entity_types=types, head_types=head, tail_types=tail, examples=examples
    )


def _is_group(key: str | None, value: Sequence[Any]) -> bool:
    """Whether `people: [spouse, child]` may list two names, and not describe one."""
    is_heading = key is not None and not re.search(r"\d", str(key))
    is_name = len(value) == 2 and re.fullmatch(r"[\w/-]+", str(value[1]), re.ASCII)
    return is_heading and (bool(is_name) or field_name(str(key)) in _WRAPPERS | SPLIT_NAMES)


def _is_symmetric(value: Any) -> bool:
    text = "" if value in _NOTHING else _text(value).casefold()
    if text not in ("true", "yes", "1", "false", "no", "0", ""):
        raise ValueError(f"`symmetric` must be true or false, and not {value!r}")
    return text in ("true", "yes", "1")


def _list(value: Any) -> tuple[str, ...]:
    if value in _NOTHING:
        return ()
    if isinstance(value, str) and re.fullmatch(r"\[.*\]", value.strip()):  # as pandas writes a list
        value = parse_yaml(value, _TextLoader)
    elif isinstance(value, str):  # a spreadsheet's cell
        value = re.split("[;|\n]" if re.search("[;|\n]", value) else ",", value)
    return tuple(filter(None, map(_text, value)))


def _text(value: Any) -> str:
    if not isinstance(value, str | int | None):
        raise TypeError(f"expected text, not a {type(value).__name__}")
    text = "" if value is None else str(value).strip()
    text.encode()  # refuses half of a surrogate pair
    return text

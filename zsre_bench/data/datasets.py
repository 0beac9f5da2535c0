"""Loading a dataset, with its rows in an order that no copy's layout affects."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from zsre_bench.data import catalog
from zsre_bench.data.download import fetch
from zsre_bench.data.entries import read_entries
from zsre_bench.data.example_formats import Entry
from zsre_bench.data.examples import Relation, Row
from zsre_bench.data.none_class import is_none, report_none
from zsre_bench.data.relation_formats import (
    MAX_RELATIONS,
    as_relations,
    named_by,
    warn_if_nameless,
    with_entity_types,
)
from zsre_bench.errors import UserError, unknown
from zsre_bench.hashing import digest

LISTED_DIGITS = 8
_LOOSELY_NAMED = "wikizsl"  # it may name entities unlike their words

_Content = tuple[str, Iterable[Entry], list[Relation] | None]


@dataclass(frozen=True)
class Dataset:
    """The relations that have rows, and each one's rows in the order that a cap takes them.

    `unrelated` counts the rows of the class for no relation, which are not among `rows`.
    `origin` is a hash of where the user's own files lie.
    """

    name: str
    card: catalog.DatasetCard
    relations: Mapping[str, Relation]
    rows: Mapping[str, tuple[Row, ...]]
    unrelated: Mapping[str, int] = field(default_factory=dict)
    origin: str | None = None

    @classmethod
    def of(
        cls,
        name: str,
        entries: Iterable[Entry],
        relations: Sequence[Relation] | None = None,
        none: str | None = None,
    ) -> "Dataset":
        """Without `relations`, the names in the data serve. `none` is as in `is_none`."""
        if any(relation.examples for relation in relations or ()):
            note = "The relations' `examples` serve `predict` and `extract`, and are left out here."
            logging.getLogger(__name__).warning(note)
        known = _index([replace(relation, examples=()) for relation in relations or ()])
        grouped: defaultdict[str, list[Row]] = defaultdict(list)
        unrelated: Counter[str] = Counter()
        for entry in entries:
            if entry.relation is None:
                raise UserError(f"{entry.place}: a dataset's row needs its `relation`.")
            if relations is None and entry.relation not in known:
                known[entry.relation] = named_by(entry)
            relation = known.get(entry.relation) or known.get(named_by(entry).label)
            names = (entry.relation, relation.id, relation.label) if relation else (entry.relation,)
            if found := _none_among(names, none):
                unrelated[found] += 1
                continue
            if relation is None:
                raise UserError(
                    f"{entry.place}: the relation '{entry.relation}' is not in the relations file."
                )
            grouped[relation.id].append(Row.of(entry.example, relation.id))
            if len(grouped) > MAX_RELATIONS:
                raise UserError(f"'{name}' has more than {MAX_RELATIONS:,} relations.")
        report_none(name, [*grouped, *unrelated], none)
        if not grouped:
            raise UserError(f"'{name}' has no rows. Each needs text, head, tail and relation.")
        warn_if_nameless(known[key] for key in grouped)

        listed = catalog.listed_rows(name)
        for rows in grouped.values():
            rows.sort(key=lambda row: (row.hash[:LISTED_DIGITS] not in listed, row.hash))
        return cls(
            name=name,
            card=catalog.dataset_card(name),
            relations={key: known[key] for key in sorted(grouped)},
            rows={key: tuple(grouped[key]) for key in sorted(grouped)},
            unrelated=dict(unrelated),
        )

    def __len__(self) -> int:
        return sum(map(len, self.rows.values()))


def load_dataset(
    source: str,
    data_dir: Path | None = None,
    relations_file: Path | None = None,
    none: str | None = None,
) -> Dataset:
    """By name, from the data directory or else the public files; or by a path."""
    relations = as_relations(relations_file) if relations_file else None
    path = _locate(source, data_dir)
    name, entries, relations = _read(path, relations) if path else _download(source, relations)
    dataset = Dataset.of(name, entries, relations, none)
    own = [place for place in (path, relations_file) if place not in (None, catalog.DEMO)]
    return replace(dataset, origin=digest([str(p.resolve()) for p in own if p]) if own else None)


def _locate(source: str, data_dir: Path | None) -> Path | None:
    """None for a dataset that is downloaded."""
    if source in catalog.dataset_names(data_dir):
        is_local = data_dir and (data_dir / source).is_dir()
        folder = data_dir / source if data_dir and is_local else None
        return catalog.local_folders(data_dir).get(source, folder)
    if not Path(source).exists():
        raise unknown("dataset or path", source, catalog.dataset_names(data_dir))
    return Path(source)


def _read(path: Path, relations: list[Relation] | None) -> _Content:
    if not path.is_dir():
        return path.name, read_entries(path), relations
    if (examples := catalog.find_examples(path)) is None:
        raise UserError(f"{path} holds no examples.jsonl, .json or .csv. Name the file itself.")
    if relations is None and (file := catalog.find_file(path, "relations")):
        relations = as_relations(file)
    if relations and (file := catalog.find_file(path, "entity_types")):
        relations = with_entity_types(relations, file)
    name = Path(os.path.abspath(path)).name  # noqa: PTH100
    return name, read_entries(examples, check_names=name != _LOOSELY_NAMED), relations


def is_at_hand(name: str, data_dir: Path | None) -> bool:
    """Whether `load_dataset` would find it with no download."""
    card = catalog.dataset_card(name)
    files = [file for file in (*card.examples, card.relations, card.entity_types) if file]
    if name in catalog.local_folders(data_dir):
        return True
    return all(file.local_path.is_file() for file in files) if files else Path(name).exists()


def _download(name: str, relations: list[Relation] | None) -> _Content:
    card = catalog.dataset_card(name)
    if card.relations and relations is None:
        relations = as_relations(fetch(card.relations))
    if card.entity_types and relations:
        relations = with_entity_types(relations, fetch(card.entity_types))
    # The checksums vouch for these files.
    files = [read_entries(fetch(file), check_names=False) for file in card.examples]
    return name, (entry for file in files for entry in file), relations


@lru_cache(maxsize=MAX_RELATIONS)
def _none_among(names: tuple[str, ...], none: str | None) -> str | None:
    return next((name for name in names if is_none(name, none)), None)


def _index(relations: Sequence[Relation]) -> dict[str, Relation]:
    """By id, and also by label where that is unambiguous, since some formats give only labels."""
    labels = Counter(relation.label for relation in relations)
    return {r.label: r for r in relations if labels[r.label] == 1} | {r.id: r for r in relations}

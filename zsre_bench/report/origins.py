"""Telling apart datasets that have one name, such as `a/data.jsonl` and `b/data.jsonl`."""

from collections.abc import Iterable, Iterator, Sequence

from zsre_bench.hashing import mark_of
from zsre_bench.records.schema import Record
from zsre_bench.report.grouping import grouped


def with_distinct_names(records: Iterable[Record]) -> Iterator[Record]:
    """Where several datasets share a name, their records get a mark after it."""
    for named in grouped(records, lambda record: (record.suite, record.dataset)).values():
        datasets = _datasets(named)
        for own in datasets:
            origins = {record.data.origin for record in own}
            if len(datasets) == 1 or None in origins:
                yield from own
            else:
                name = f"{own[0].dataset} {mark_of(min(filter(None, origins)))}"
                yield from (record.model_copy(update={"dataset": name}) for record in own)


def _datasets(records: Sequence[Record]) -> list[list[Record]]:
    """One place holds one dataset, however it is edited. Places with equal rows hold the same."""
    places = grouped(records, lambda record: record.data.origin)
    merged: list[tuple[set[str], list[Record]]] = []
    # Format 1 has only the coarser hash.
    coarse = {r.data.common_hash for r in records if r.data.dataset_hash is None}
    for own in places.values():
        contents = {r.data.dataset_hash for r in own if r.data.dataset_hash}
        contents |= {r.data.common_hash for r in own} & coarse
        for other in [each for each in merged if each[0] & contents]:
            merged.remove(other)
            contents, own = contents | other[0], own + other[1]
        merged.append((contents, own))
    return [own for _, own in merged]

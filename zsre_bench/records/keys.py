"""The hashes that say which results are the same."""

import re
from collections.abc import Iterable, Mapping, Sequence

from zsre_bench.hashing import digest
from zsre_bench.records.schema import PROTOCOL, ModelUsed, PartUsed


def method_hash(
    recipe: str,
    parts: Sequence[PartUsed],
    models: Mapping[str, ModelUsed],
    *,
    departures: Iterable[str],
    entity_types: str | None,
    precision: str | None,
    protocol: int = PROTOCOL,
) -> str:
    """Equal for the records of one row. Of the recipe's name, only `+part` and `-part` count."""
    return digest(
        re.sub(r"^\w+", "", recipe),
        [(part.identity, part.options) for part in parts],
        {role: model.revision for role, model in models.items()},
        sorted(departures),
        entity_types,
        precision,
        protocol,
    )


def cell_key(method: str, data: str, split_kind: str, split: int, seed: int) -> str:
    """Equal for cells that must train the same model, and predict the same with it."""
    return digest(method, data, split_kind, split, seed)

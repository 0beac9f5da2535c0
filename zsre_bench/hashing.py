"""Content hashes that are the same on every machine and Python version."""

import hashlib
import json
from collections.abc import Iterable

_JSON = json.JSONEncoder(sort_keys=True)


def digest(*values: object) -> str:
    """Sixteen hex digits that stand for some JSON values."""
    return hashlib.sha256(_JSON.encode(values).encode()).hexdigest()[:16]


def mark_of(hash: str) -> str:
    """Enough of a hash to tell apart two things that have one name."""
    return f"#{hash[:4]}"


def shuffled(items: Iterable[str], *seed: object) -> list[str]:
    """A seeded shuffle that depends neither on the input's order nor on `random`'s version."""
    return sorted(items, key=lambda item: digest(*seed, item))

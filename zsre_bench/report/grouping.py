"""Sorting things into groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping

Facts = Mapping[str, object]


def grouped[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def conflicts(first: Facts, second: Facts) -> list[str]:
    """The facts on which two differ. One that either leaves unsaid is no conflict."""
    return [name for name, value in first.items() if second.get(name, value) != value]


def agreeing[T](items: Iterable[T], facts: Callable[[T], Facts]) -> list[list[T]]:
    """Groups within which no facts conflict. An item joins the first group that it can."""
    groups: list[tuple[dict[str, object], list[T]]] = []
    for item in items:
        own = facts(item)
        group = next((each for each in groups if not conflicts(own, each[0])), None)
        if group is None:
            groups.append(group := ({}, []))
        group[0].update(own)
        group[1].append(item)
    return [members for _, members in groups]

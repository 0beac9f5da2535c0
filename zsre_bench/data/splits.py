"""Dividing a dataset's relations into seen, dev and test."""

from dataclasses import dataclass
from typing import Literal

from zsre_bench.data.datasets import Dataset
from zsre_bench.errors import UserError
from zsre_bench.hashing import shuffled

SplitKind = Literal["standard", "seeded", "tuning"]

STANDARD_M = (5, 10, 15)
DEV_RELATIONS = 5
_FEWEST = 2  # one relation offers nothing to choose, or to learn, between


@dataclass(frozen=True)
class Split:
    kind: SplitKind
    number: int
    seen: tuple[str, ...]
    dev: tuple[str, ...]
    test: tuple[str, ...]


def make_split(dataset: Dataset, m: int, number: int, *, tuning: bool = False) -> Split:
    """The standard split where there is one, and otherwise a seeded draw."""
    standard = dataset.card.splits.get(m, ())
    kind: SplitKind
    if not tuning and number < len(standard):
        kind, test, dev = "standard", standard[number].test, standard[number].dev
        if missing := [name for name in (*test, *dev) if name not in dataset.relations]:
            raise UserError(
                f"Standard split {number} at m={m} needs relations that this copy of "
                f"'{dataset.name}' has no rows for: {', '.join(missing)}. Use the whole dataset, "
                "or give the folder another name to get seeded splits."
            )
    else:
        kind = "tuning" if tuning else "seeded"
        pool = _never_tested(dataset) if tuning else list(dataset.relations)
        most = min(len(pool), len(dataset.relations) - _FEWEST)
        if not _FEWEST <= m <= most:
            raise UserError(
                f"m={m} does not fit the {len(pool)} relations of '{dataset.name}' that {kind} "
                f"splits draw from. --m must be at least {_FEWEST} and at most {most}, "
                f"which leaves {_FEWEST} or more for training."
            )
        dev_count = min(DEV_RELATIONS, len(pool) - m, (len(dataset.relations) - m) // 2)
        drawn = tuple(shuffled(pool, kind, m, number))
        test, dev = drawn[:m], drawn[m : m + dev_count] if dev_count >= _FEWEST else ()
    held_out = {*test, *dev}
    seen = tuple(name for name in dataset.relations if name not in held_out)
    if len(seen) < _FEWEST:
        raise UserError(f"This copy of '{dataset.name}' has too few other relations to train on.")
    return Split(kind, number, seen, dev, test)


def _never_tested(dataset: Dataset) -> list[str]:
    if not dataset.card.splits:
        raise UserError(
            f"'{dataset.name}' has no tuning splits: they are drawn from the relations that no "
            "standard split tests, and it has no standard splits. Tune on --datasets fewrel."
        )
    tested = {name for splits in dataset.card.splits.values() for s in splits for name in s.test}
    return [name for name in dataset.relations if name not in tested]

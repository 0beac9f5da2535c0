"""The paired difference between two rows."""

from dataclasses import dataclass
from statistics import fmean

from zsre_bench.report.grouping import conflicts
from zsre_bench.report.intervals import margin
from zsre_bench.report.rows import Row


@dataclass(frozen=True)
class Difference:
    """`margin` is half the width of the 95% t interval; one split gives none."""

    by_split: dict[int, float]
    mean: float
    margin: float | None

    @property
    def resolved(self) -> bool:
        """Whether the interval excludes zero."""
        return self.margin is not None and abs(self.mean) > self.margin


def difference(first: Row, second: Row) -> Difference | None:
    """The first row's figure less the second's, over the splits with the same data and seeds."""
    shared = sorted(set(first.data) & set(second.data))
    if first.obstacle or second.obstacle or not shared:
        return None
    ours, theirs = first.by_split(), second.by_split()
    gaps = {split: ours[split] - theirs[split] for split, *_ in shared}
    return Difference(gaps, fmean(gaps.values()), margin(list(gaps.values())))


def unequal_terms(first: Row, second: Row) -> list[str]:
    """What the suite gave them differently. Epochs that a row's own name states are no surprise."""
    asked = [row.newest.invocation for row in (first, second)]
    methods = [part.name for row in (first, second) for part in row.newest.setup.parts[:1]]
    is_named = any(f"{m}.epochs" in each.settings for m in methods for each in asked if each)
    return [n for n in conflicts(first.terms, second.terms) if not (n == "epochs" and is_named)]

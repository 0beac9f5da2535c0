"""The paired difference between two rows."""

from dataclasses import dataclass
from math import sqrt
from statistics import fmean, stdev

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
    """The first row's figure less the second's, over the splits on which both had the same data."""
    shared = sorted(set(first.data) & set(second.data))
    if first.obstacle or second.obstacle or not shared:
        return None
    ours, theirs = first.by_split(), second.by_split()
    gaps = {split: ours[split] - theirs[split] for split, _ in shared}
    return Difference(gaps, fmean(gaps.values()), _margin(list(gaps.values())))


def _margin(gaps: list[float]) -> float | None:
    if len(gaps) < 2:
        return None
    from scipy.special import stdtrit  # late, and a fraction of the time that scipy.stats takes

    return float(stdtrit(len(gaps) - 1, 0.975)) * stdev(gaps) / sqrt(len(gaps))

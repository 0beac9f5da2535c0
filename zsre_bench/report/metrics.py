"""The papers' precision, recall and F1."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from zsre_bench.records.schema import Scores


def per_relation(gold: Sequence[int], predicted: Sequence[int], m: int) -> list[Scores]:
    """A relation that is never predicted has a precision of 0."""
    correct = Counter(g for g, p in zip(gold, predicted, strict=True) if g == p)
    claimed, present = Counter(predicted), Counter(gold)
    return [
        _scores(100 * correct[r] / max(claimed[r], 1), 100 * correct[r] / max(present[r], 1))
        for r in range(m)
    ]


def macro_scores(gold: Sequence[int], predicted: Sequence[int], m: int) -> Scores:
    """F1 is the harmonic mean of macro precision and macro recall, each over all m relations."""
    each = per_relation(gold, predicted, m)
    return _scores(fmean(s.precision for s in each), fmean(s.recall for s in each))


def _scores(precision: float, recall: float) -> Scores:
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return Scores(precision=precision, recall=recall, f1=min(f1, 100.0))

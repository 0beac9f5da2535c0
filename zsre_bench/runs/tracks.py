"""Taking the harder tests with a trained method."""

from collections.abc import Callable, Sequence
from statistics import fmean, harmonic_mean

import numpy as np
from numpy.typing import NDArray

from zsre_bench.data.examples import Subset
from zsre_bench.data.splits import Split
from zsre_bench.data.tasks import Task
from zsre_bench.data.tracks import Track, TrackName, kept_for_rejection
from zsre_bench.methods.stack import Stack
from zsre_bench.records.schema import TrackResult
from zsre_bench.report.metrics import macro_scores, per_relation

Figures = dict[str, float]

_THRESHOLDS = 101  # the dev rows' percentiles


def take(track: Track, stack: Stack, task: Task) -> TrackResult:
    return TrackResult(hash=track.hash, figures=_TESTS[track.name](stack, task, track.rows))


def workload(track: Track, task: Task) -> list[tuple[int, int]]:
    """The sentences and the candidates of each pass that `take` makes."""
    if track.name == "rejection":
        return [(len(s), len(_kept(s, task.split))) for s in (task.dev, task.test)]
    rows = track.rows + task.test if track.name == "generalized" else track.rows
    return [(len(rows), len(rows.relations))]


def _generalized(stack: Stack, task: Task, seen_rows: Subset) -> Figures:
    """Each side's mean recall, which the sides' numbers of rows cannot affect."""
    both, count = seen_rows + task.test, len(seen_rows.relations)
    scores = per_relation(both.labels, stack.predict(both), len(both.relations))
    seen = fmean(scores[label].recall for label in set(seen_rows.labels))
    unseen = fmean(each.recall for each in scores[count:])
    return {"seen": seen, "unseen": unseen, "harmonic": harmonic_mean([seen, unseen])}


def _rejection(stack: Stack, task: Task, _: Subset) -> Figures:
    from sklearn.metrics import roc_auc_score

    dev, test = (_OpenSet(stack, rows, task.split) for rows in (task.dev, task.test))
    thresholds = np.quantile(dev.confidence, np.linspace(0, 1, _THRESHOLDS))
    auroc = roc_auc_score(np.not_equal(test.gold, test.none), test.confidence)
    return {"auroc": 100 * float(auroc), "f1": test.f1(max(thresholds, key=dev.f1))}


def _transfer(stack: Stack, _: Task, rows: Subset) -> Figures:
    return macro_scores(rows.labels, stack.predict(rows), len(rows.relations)).model_dump()


class _OpenSet:
    """Rows of which some have the answer "none", with a method's best guess for each."""

    def __init__(self, stack: Stack, rows: Subset, split: Split) -> None:
        label = {old: new for new, old in enumerate(_kept(rows, split))}
        best = stack.scorer([rows.relations[old] for old in label])(rows.examples).max(1)
        self.none = len(label)
        self.gold = [label.get(old, self.none) for old in rows.labels]
        self.guesses = best.indices.numpy()
        self.confidence: NDArray[np.float64] = best.values.double().numpy()

    def f1(self, threshold: float) -> float:
        predicted = np.where(self.confidence < threshold, self.none, self.guesses)
        return macro_scores(self.gold, predicted.tolist(), self.none + 1).f1


def _kept(rows: Subset, split: Split) -> Sequence[int]:
    return kept_for_rejection([relation.id for relation in rows.relations], split)


_TESTS: dict[TrackName, Callable[[Stack, Task, Subset], Figures]] = {
    "generalized": _generalized,
    "rejection": _rejection,
    "transfer": _transfer,
}

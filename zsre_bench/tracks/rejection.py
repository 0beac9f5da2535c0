"""A third of the relations leave the candidates, and the answer for their rows is "none"."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from zsre_bench.data.examples import Subset
from zsre_bench.data.splits import Split
from zsre_bench.hashing import shuffled
from zsre_bench.metrics import macro_scores
from zsre_bench.tracks.track import Answers, Exam, Exposure, Matrix, Sources, Track

_THRESHOLDS = 101  # the dev rows' percentiles


class Rejection(Track):
    headers: ClassVar[Mapping[str, str]] = {"auroc": "AUROC", "f1": "F1"}

    def exam(self, sources: Sources) -> Exam:
        task = sources.task
        if not task.dev:
            return Exam(obstacle="there are no dev relations")
        return Exam(tuple(without_a_third(rows, task.split) for rows in (task.dev, task.test)))

    def obstacle(self, exposure: Exposure) -> str:
        if exposure.unseen_names:
            return "it has trained on the names of the relations that leave the candidates"
        if exposure.dev_relations:
            return "it has trained on the dev relations, which set the threshold"
        return ""

    def answer(self, sheets: Sequence[Subset], scores: Sequence[Matrix]) -> Answers:
        """The test rows' answers, at the threshold that is best on the dev rows."""
        (dev, test), (dev_scores, test_scores) = sheets, scores
        thresholds = np.quantile(dev_scores.max(1).astype(float), np.linspace(0, 1, _THRESHOLDS))
        best = max(thresholds, key=lambda threshold: _f1(_answers(dev, dev_scores, threshold)))
        return _answers(test, test_scores, best)

    def figures(self, answers: Answers, m: int) -> dict[str, float]:
        """The AUROC is the chance that a row with an answer outscores one without; ties halve."""
        if answers.confidence is None:
            raise ValueError("the rejection track's confidences are missing")
        is_none = answers.gold == answers.gold.max()
        nones, others = np.sort(answers.confidence[is_none]), answers.confidence[~is_none]
        wins = (nones.searchsorted(others, "left") + nones.searchsorted(others, "right")) / 2
        return {"auroc": 100 * float(wins.mean()) / len(nones), "f1": _f1(answers)}


def without_a_third(rows: Subset, split: Split) -> Subset:
    """A seeded third of the relations leave. Their rows get the label after the last: "none"."""
    names = [relation.id for relation in rows.relations]
    leaving = shuffled(names, "rejection", split.kind, split.number)[: round(len(names) / 3)]
    kept = [old for old, name in enumerate(names) if name not in leaving]
    label = {old: new for new, old in enumerate(kept)}
    return Subset(
        tuple(rows.relations[old] for old in kept),
        rows.examples,
        tuple(label.get(old, len(kept)) for old in rows.labels),
    )


def _answers(sheet: Subset, scores: Matrix, threshold: float) -> Answers:
    confidence, none = scores.max(1), len(sheet.relations)
    predicted = np.where(confidence.astype(float) < threshold, none, scores.argmax(1))
    return Answers(np.array(sheet.labels), predicted, confidence)


def _f1(answers: Answers) -> float:
    return macro_scores(answers.gold, answers.predicted, int(answers.gold.max()) + 1).f1

"""The seen relations compete with the unseen ones, on rows of both."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil
from statistics import fmean, harmonic_mean
from typing import ClassVar

from zsre_bench.data.tasks import subset_of
from zsre_bench.hashing import digest
from zsre_bench.metrics import per_relation
from zsre_bench.tracks.track import Answers, Exam, Sources, Track

_SEEN_ROWS = 50  # of each seen relation, but at most a fifth of its rows


class Generalized(Track):
    headers: ClassVar[Mapping[str, str]] = {
        "seen": "Seen",
        "unseen": "Unseen",
        "harmonic": "Harmonic mean",
    }

    def exam(self, sources: Sources) -> Exam:
        """The seen rows are those past the cap. If too few are left, training gives some up."""
        task, dataset, split = sources.task, sources.dataset, sources.task.split
        trained, tested = dict(dataset.rows), dict(dataset.rows)
        for name in split.seen:
            rows = dataset.rows[name]
            count = min(_SEEN_ROWS, ceil(len(rows) / 5), len(rows) - 1)
            start = min(task.train_cap or len(rows), len(rows) - count)
            trained[name], tested[name] = rows[:start], rows[start : start + count]
        train, train_hash = subset_of(replace(dataset, rows=trained), split, split.seen)
        seen, seen_hash = subset_of(replace(dataset, rows=tested), split, split.seen)
        if not seen:
            return Exam(obstacle="no seen relation has a row to spare")
        held_back = len(task.train) - len(train)
        smaller = replace(
            task, train=train, hash=digest(task.hash, train_hash), held_back=held_back
        )
        return Exam((seen + task.test,), seen_hash, smaller if held_back else None)

    def figures(self, answers: Answers, m: int) -> dict[str, float]:
        """Each side's mean recall, which the sides' numbers of rows cannot affect."""
        labels = sorted(set(answers.gold.tolist()))
        scores = per_relation(answers.gold, answers.predicted, labels[-1] + 1)
        seen, unseen = (
            fmean(scores[n].recall for n in side) for side in (labels[:-m], labels[-m:])
        )
        return {"seen": seen, "unseen": unseen, "harmonic": harmonic_mean([seen, unseen])}

"""The test rows, thinned so that some relations are common and others rare, as in real text.

A benchmark's classes are equally large. A transductive method that relies on that fails here.
"""

from collections.abc import Mapping
from math import ceil
from typing import ClassVar

from zsre_bench import metrics
from zsre_bench.hashing import shuffled
from zsre_bench.tracks.track import Answers, Exam, Sources, Track

_RATIO = 20


class Skewed(Track):
    headers: ClassVar[Mapping[str, str]] = metrics.HEADERS
    note = f"The commonest relation keeps all of its rows, and the rarest one in {_RATIO}."

    def exam(self, sources: Sources) -> Exam:
        """In a seeded order, each relation keeps a smaller share than the last by one factor."""
        test, split = sources.task.test, sources.task.split
        places = dict(zip(split.test, test.places_by_relation(), strict=True))
        kept: list[int] = []
        for rank, name in enumerate(shuffled(places, "skewed", split.kind, split.number)):
            own = places[name]
            kept += own[: ceil(len(own) / _RATIO ** (rank / (len(places) - 1)))]
        return Exam((test.take(sorted(kept)),))

    def figures(self, answers: Answers, m: int) -> dict[str, float]:
        return metrics.macro_scores(answers.gold, answers.predicted, m).model_dump()

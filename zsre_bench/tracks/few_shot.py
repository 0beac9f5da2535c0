"""Each test relation comes with labelled examples, which the method uses with no training."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from zsre_bench.data.examples import Subset
from zsre_bench.hashing import digest
from zsre_bench.metrics import macro_scores
from zsre_bench.tracks.track import Answers, Exam, Exposure, Matrix, Sources, Track

_SHOTS = {"none": 0, "one": 1, "five": 5}
_MOST = max(_SHOTS.values())
_VERSION = 1  # raised when `Likeness` changes, which no plugin's version covers


class FewShot(Track):
    headers: ClassVar[Mapping[str, str]] = {
        "none": "F1, no examples",
        "one": "F1, 1 example",
        "five": "F1, 5 examples",
    }
    note = "Five test rows of each relation serve as its examples, and no column scores them."

    def exam(self, sources: Sources) -> Exam:
        """A sheet for each number of examples, all with the same rows."""
        test = sources.task.test
        places = test.places_by_relation()
        if min(map(len, places)) <= _MOST:
            return Exam(obstacle=f"a test relation has fewer than {_MOST + 1} rows")
        rest = test.take(sorted(place for own in places for place in own[_MOST:]))

        def sheet(shots: int) -> Subset:
            relations = (
                replace(relation, examples=tuple(test.examples[place] for place in own[:shots]))
                for relation, own in zip(test.relations, places, strict=True)
            )
            return replace(rest, relations=tuple(relations))

        return Exam(tuple(map(sheet, _SHOTS.values())), digest(_VERSION))

    def obstacle(self, exposure: Exposure) -> str:
        return "" if exposure.examples else "it makes no use of examples"

    def answer(self, sheets: Sequence[Subset], scores: Sequence[Matrix]) -> Answers:
        gold = np.concatenate([sheet.labels for sheet in sheets])
        return Answers(gold, np.concatenate(scores).argmax(1))

    def figures(self, answers: Answers, m: int) -> dict[str, float]:
        gold, predicted = (np.split(a, len(_SHOTS)) for a in (answers.gold, answers.predicted))
        sheets = zip(_SHOTS, gold, predicted, strict=True)
        return {name: macro_scores(right, given, m).f1 for name, right, given in sheets}

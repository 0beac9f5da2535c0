"""Holding a record's figures to its predictions."""

from collections.abc import Mapping
from math import isclose

from zsre_bench.metrics import macro_scores
from zsre_bench.records.schema import Record
from zsre_bench.tracks import TRACKS


def discrepancy(record: Record) -> str:
    """The first way in which a record disagrees with itself; empty if there is none."""
    try:
        answers = record.predictions.answers()
        if len(answers.gold) != record.data.test_rows:
            return f"it has {len(answers.gold)} predictions for {record.data.test_rows} test rows"
        relations = len(record.data.test_relations)
        if not answers.predicted.max() < answers.gold.max() + 1 == relations == record.m:
            return f"its labels do not fit m = {record.m}"
        computed = macro_scores(answers.gold, answers.predicted, record.m)
        faults = [_first_gap("", record.scores.model_dump(), computed.model_dump())]
        for name, result in record.tracks.items():
            if result.predictions:
                figures = TRACKS[name].figures(result.predictions.answers(), record.m)
                faults.append(_first_gap(f"{name} ", result.figures, figures))
            elif not result.obstacle:
                faults += [
                    f"it lacks its {name} {n}"
                    for n in TRACKS[name].headers
                    if n not in result.figures
                ]
    except (ValueError, IndexError) as error:
        return str(error)
    return next(filter(None, faults), "")


def _first_gap(track: str, stated: Mapping[str, float], computed: Mapping[str, float]) -> str:
    for name, value in computed.items():
        if name not in stated:
            return f"it lacks its {track}{name}"
        if not isclose(stated[name], value, rel_tol=0, abs_tol=1e-6):
            return f"its {track}{name} is {stated[name]:.2f}, and its predictions give {value:.2f}"
    return ""

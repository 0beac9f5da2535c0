"""The papers' precision, recall and F1."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from zsre_bench.config import Model

Percent = Annotated[float, Field(ge=0, le=100)]
Labels = Sequence[int] | NDArray[np.integer]

HEADERS = {"precision": "P", "recall": "R", "f1": "F1"}


class Scores(Model):
    precision: Percent
    recall: Percent
    f1: Percent


def per_relation(gold: Labels, predicted: Labels, m: int) -> list[Scores]:
    return [_scores(*pair) for pair in zip(*_rates(gold, predicted, m), strict=True)]


def macro_scores(gold: Labels, predicted: Labels, m: int) -> Scores:
    """F1 is the harmonic mean of macro precision and macro recall, each over all m relations."""
    return _scores(*map(fmean, _rates(gold, predicted, m)))


def _rates(gold: Labels, predicted: Labels, m: int) -> list[list[float]]:
    """Each relation's precision, and its recall. One never predicted has a precision of 0."""
    truth, guesses = np.asarray(gold), np.asarray(predicted)
    correct, *totals = (
        np.bincount(labels, minlength=m) for labels in (truth[truth == guesses], guesses, truth)
    )
    return [(100 * correct / np.maximum(total, 1)).tolist() for total in totals]


def _scores(precision: float, recall: float) -> Scores:
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return Scores(precision=precision, recall=recall, f1=min(f1, 100.0))

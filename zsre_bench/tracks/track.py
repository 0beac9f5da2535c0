"""What a track says: which rows it needs, how scores become answers, and how those are marked."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from zsre_bench.data.datasets import Dataset
from zsre_bench.data.examples import Subset
from zsre_bench.data.tasks import Task
from zsre_bench.hashing import digest

Matrix = NDArray[np.float32]

RETRAINING = "it would have to train again, on the new relations' names"


@dataclass(frozen=True)
class Sources:
    """What a track may draw its rows from. `load` opens another dataset by name."""

    task: Task
    dataset: Dataset
    load: Callable[[str], Dataset]
    data_dir: Path | None = None


@dataclass(frozen=True)
class Exam:
    """The method scores each sheet's examples against that sheet's relations.

    `hash` covers the rows that the task lacks. `task` replaces the cell's own, where the track
    needs other training. With an `obstacle`, the track cannot be taken.
    """

    sheets: tuple[Subset, ...] = ()
    hash: str = digest()
    task: Task | None = None
    obstacle: str = ""


@dataclass(frozen=True)
class Answers:
    """Each row's right and predicted label and, where a figure needs it, its best score."""

    gold: NDArray[np.integer]
    predicted: NDArray[np.integer]
    confidence: NDArray[np.float32] | None = None


@dataclass(frozen=True)
class Exposure:
    """What a method has trained on besides the seen relations, and whether it uses `examples`."""

    unseen_names: bool
    dev_relations: bool
    examples: bool


class Track(ABC):
    #: Each figure with its column's header. The last one ranks.
    headers: ClassVar[Mapping[str, str]]
    #: What the leaderboard says beside the figures.
    note = ""
    #: Whether models must score in float32, because 16 bits' rounding would decide answers.
    in_float32 = False

    @abstractmethod
    def exam(self, sources: Sources) -> Exam: ...

    def obstacle(self, exposure: Exposure) -> str:
        """Why a method with this training cannot take the track, if it cannot."""
        return ""

    def answer(self, sheets: Sequence[Subset], scores: Sequence[Matrix]) -> Answers:
        """From each sheet's [examples, relations] scores."""
        return Answers(np.array(sheets[0].labels), scores[0].argmax(1))

    @abstractmethod
    def figures(self, answers: Answers, m: int) -> dict[str, float]:
        """Every figure follows from the answers, so that any reader of a record can check it."""

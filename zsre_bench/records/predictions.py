"""Predictions, packed small enough to commit."""

import base64
import zlib
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from zsre_bench.config import Model
from zsre_bench.metrics import Labels
from zsre_bench.tracks.track import Answers

_LABEL, _SCORE = "<u2", "<f4"
_MOST_BYTES = 2**26  # unpacked; a few kilobytes of zlib could otherwise fill the memory


class Predictions(Model):
    """A value for each row, little-endian, zlib, base64: labels as uint16, scores as float32."""

    gold: str
    predicted: str
    confidence: str = ""

    @classmethod
    def pack(
        cls, gold: Labels, predicted: Labels, confidence: NDArray[np.float32] | None = None
    ) -> Self:
        scores = "" if confidence is None else _text(confidence, _SCORE)
        return cls(gold=_text(gold, _LABEL), predicted=_text(predicted, _LABEL), confidence=scores)

    def unpack(self) -> tuple[list[int], list[int]]:
        """The gold and the predicted labels."""
        answers = self.answers()
        return answers.gold.tolist(), answers.predicted.tolist()

    def answers(self) -> Answers:
        gold, predicted = _array(self.gold, _LABEL), _array(self.predicted, _LABEL)
        confidence = _array(self.confidence, _SCORE) if self.confidence else None
        if not len(gold) == len(predicted) == len(gold if confidence is None else confidence):
            raise ValueError("its gold and predicted labels differ in number")
        return Answers(gold, predicted, confidence)


def _text(values: Labels | NDArray[np.float32], kind: str) -> str:
    return base64.b64encode(zlib.compress(np.asarray(values, kind).tobytes(), 9)).decode()


def _array(text: str, kind: str) -> NDArray[Any]:
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(text), _MOST_BYTES)
        return np.frombuffer(content, kind)
    except (zlib.error, ValueError) as error:
        raise ValueError("its predictions are damaged") from error

"""Scorer: the cosine, less each prototype's pull on the training sentences nearest to it.

A broad relation, such as "country", lies near sentences of every kind, and wins rows that are not
its own. No training sentence expresses an unseen relation, so its score on them measures just that.
"""

from collections.abc import Callable, Sequence

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize

from zsre_bench import Context, Example, Part, Subset, hookimpl


class Hubness(Part):
    def __init__(
        self,
        context: Context,
        *,
        weight: float = 0.5,
        sentences: PositiveInt = 1024,
        neighbours: PositiveInt = 32,
    ) -> None:
        super().__init__()
        self.weight = weight
        self.neighbours = min(neighbours, sentences)
        self.memory = nn.Buffer(torch.zeros(sentences, context.prototype_width))

    @hookimpl
    def after_training(self, rows: Subset, encode: Callable[[Sequence[Example]], Tensor]) -> None:
        """Too few rows are repeated, so that the neighbours stay the same share of them."""
        vectors = unit(encode(rows.examples[: len(self.memory)]))
        self.memory.copy_(vectors[torch.arange(len(self.memory)) % len(vectors)])

    @hookimpl
    def score(self, sentences: Tensor, prototypes: Tensor) -> Tensor:
        """[batch, relations]. The memory is all zeros in training, which leaves the cosine."""
        sentences, prototypes = unit(sentences), unit(prototypes)
        pull = (self.memory @ prototypes.T).topk(self.neighbours, dim=0).values.mean(0)
        return sentences @ prototypes.T - self.weight * pull


def unit(vectors: Tensor) -> Tensor:
    """[count, width] at unit length; K vectors are first averaged."""
    return normalize(vectors.reshape(len(vectors), -1, vectors.shape[-1]).mean(1))

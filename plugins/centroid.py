"""Scorer: the cosine of the means, for a method that matches several vectors."""

from torch import Tensor
from torch.nn.functional import normalize

from zsre_bench import Part, hookimpl


class Centroid(Part):
    version = 1

    @hookimpl
    def score(self, sentences: Tensor, prototypes: Tensor) -> Tensor:
        return unit(sentences) @ unit(prototypes).T


def unit(vectors: Tensor) -> Tensor:
    """[count, width] at unit length, from [count, width] or [count, K, width]."""
    return normalize(vectors.reshape(len(vectors), -1, vectors.shape[-1]).mean(1))

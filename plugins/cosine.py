"""Scorer: the cosine of sentence and prototype."""

from torch import Tensor
from torch.nn.functional import normalize

from zsre_bench import Part, hookimpl


class Cosine(Part):
    version = 1

    @hookimpl
    def score(self, sentences: Tensor, prototypes: Tensor) -> Tensor:
        """[batch, relations]. The highest is the prediction, as in CE-DA's eq. 9."""
        return normalize(sentences.flatten(1), dim=-1) @ normalize(prototypes.flatten(1), dim=-1).T

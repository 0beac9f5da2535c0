"""Transductive: each relation also gets the centre of the test sentences that it wins.

Nothing assumes that relations are equally frequent. One that wins few sentences hardly changes.
"""

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import normalize

from zsre_bench import Adaptation, Part, Reading, Traits, hookimpl


class Cluster(Part):
    version = 1
    traits = Traits(transductive=True)

    def __init__(
        self,
        *,
        weight: NonNegativeFloat = 5.0,
        temperature: PositiveFloat = 0.5,
        half_weight_rows: PositiveFloat = 20.0,
        neutral_cosine: float = 0.2,
        rounds: PositiveInt = 5,
    ) -> None:
        super().__init__()
        self.weight = weight
        self.temperature = temperature
        self.half_weight_rows = half_weight_rows
        self.neutral_cosine = neutral_cosine
        self.rounds = rounds

    @hookimpl
    def adapt(self) -> Adaptation:
        return Adaptation(rescore=self.rescore)

    def rescore(self, test: Reading) -> Tensor:
        """Soft k-means that each round starts again from the host's scores, and so cannot drift."""
        vectors = normalize(test.sentences.vectors.flatten(1))
        vectors = normalize(vectors - vectors.mean(0))
        spread = test.scores.std(1, correction=0).mean().clamp(min=1e-6)  # hosts' scales differ
        scores = test.scores
        for _ in range(self.rounds):
            shares = (scores / spread / self.temperature).softmax(1)
            cosines = vectors @ normalize(shares.T @ vectors).T
            trust = shares.sum(0) / (shares.sum(0) + self.half_weight_rows)
            scores = test.scores + self.weight * spread * trust * (cosines - self.neutral_cosine)
        return scores

"""Entailment (Sainz et al., 2021): does the sentence entail "head, relation, tail"? No training."""

from collections.abc import Sequence

import torch
from pydantic import NonNegativeInt
from torch import Tensor

from zsre_bench import Classifier, Example, Method, Relation, Template, Traits, hookimpl


class Entailment(Method):
    version = 1
    traits = Traits(family="classification", resources="a model trained on entailment data")

    def __init__(
        self,
        nli: Classifier,
        *,
        hypothesis: str = "{head} {wording} {tail} .",
        aliases: NonNegativeInt = 2,
    ) -> None:
        super().__init__()
        self.nli = nli
        self.template = Template("{sentence} [SEP] " + hypothesis)
        self.entails = nli.index_of("entailment")
        self.aliases = aliases

    @hookimpl
    def score_pairs(self, examples: Sequence[Example], relations: Sequence[Relation]) -> Tensor:
        """The probability of entailment under the best of a relation's wordings."""
        wordings = [(relation.label, *relation.aliases[: self.aliases]) for relation in relations]
        fields = [{"wording": wording} for each in wordings for wording in each]
        repeated = [example for example in examples for _ in fields]
        logits = self.nli.logits(repeated, self.template, fields * len(examples))
        chances = logits.softmax(1)[:, self.entails].view(len(examples), -1)
        return torch.stack([c.amax(1) for c in chances.split(list(map(len, wordings)), 1)], 1)

"""EMMA's second half: a cross-encoder that chooses among the best k relations of any method."""

from collections.abc import Sequence
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from zsre_bench import Encoder, Example, Part, Relation, Step, Template, UserError, hookimpl

PAIR = Template("{sentence} [SEP] {definition}", "# {} #", "@ {} @")


class Rerank(Part):
    version = 1

    def __init__(self, reranker: Encoder, *, k: Annotated[int, Field(ge=2)] = 2) -> None:
        super().__init__()
        width = reranker.width
        self.reranker = reranker
        self.k = k
        self.head = nn.Sequential(nn.Linear(k * width, width), nn.ReLU(), nn.Linear(width, k))

    def logits(self, examples: Sequence[Example], lists: list[list[Relation]]) -> Tensor:
        """[batch, k], from the k pairs' [CLS] states side by side."""
        fields = [{"definition": relation.definition} for each in lists for relation in each]
        repeated = [example for example in examples for _ in range(self.k)]
        [cls] = self.reranker.read(repeated, PAIR, "cls", fields=fields)
        logits: Tensor = self.head(cls.first().reshape(len(examples), -1))
        return logits

    @hookimpl
    def score_pairs(
        self, examples: Sequence[Example], relations: Sequence[Relation], scores: Tensor | None
    ) -> Tensor:
        """The best k get the best score so far plus their probability; the rest keep theirs."""
        if scores is None:
            raise UserError("`rerank` needs a method with prototypes, whose scores it reorders.")
        best = scores.topk(min(self.k, len(relations)))
        count = best.indices.shape[1]  # with fewer than k candidates, they repeat to fill the slots
        lists = [
            [relations[row[n % count]] for n in range(self.k)] for row in best.indices.tolist()
        ]
        chances = self.logits(examples, lists)[:, :count].softmax(1)
        return torch.scatter(scores, 1, best.indices, best.values[:, :1] + chances)

    @hookimpl
    def loss(self, step: Step) -> Tensor:
        lists, slots = step.candidates(self.k)
        return cross_entropy(self.logits(step.examples, lists), slots)

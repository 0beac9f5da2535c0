"""ZS-BERT (Chen and Li, 2021): [CLS] and both entities, mapped to a frozen description vector."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from zsre_bench import Context, Embedder, Encoder, Example, Method, Stage, Step, Template, hookimpl


class ZSBERT(Method):
    version = 1
    parts = ("frozen_views", "description")

    def __init__(
        self,
        context: Context,
        encoder: Encoder,
        prototype_encoder: Embedder,
        *,
        entity_pooling: Literal["mean", "sum"] = "mean",  # the released code sums
        margin: float = 7.5,
        classifier_weight: float = 0.4,
        dropout: float = 0.1,
        epochs: int = 10,
        batch_size: int = 4,
        learning_rate: float = 5e-6,
        warmup: float = 0,
        decay: bool = False,
    ) -> None:
        super().__init__()
        width = context.prototype_width
        self.encoder = encoder
        self.pooler = encoder.pooler()
        self.projection = nn.Sequential(
            nn.Tanh(), nn.Linear(3 * encoder.width, width), nn.Tanh(), nn.Dropout(dropout)
        )
        self.classifier = nn.Linear(width, len(context.seen))
        self.entity_pooling = entity_pooling
        self.margin = margin
        self.classifier_weight = classifier_weight
        # The margin assumes raw BERT vectors, whose entries are of order one. Unit vectors
        # could hardly ever meet it, so they are stretched to that size.
        self.prototype_scale: float = width**0.5 if prototype_encoder.normalises else 1.0
        self.stage = Stage(
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            warmup=warmup,
            decay=decay,
            weight_decay=0,
        )

    @hookimpl
    def encode_sentence(self, examples: Sequence[Example]) -> Tensor:
        """[batch, prototype width], from the unmarked sentence."""
        cls, *entities = self.encoder.read(examples, Template(), "cls", "head", "tail")
        pooled = [e.mean() if self.entity_pooling == "mean" else e.sum() for e in entities]
        vectors: Tensor = self.projection(torch.cat([self.pooler(cls.first()), *pooled], -1))
        return vectors

    @hookimpl
    def score(self, sentences: Tensor, prototypes: Tensor) -> Tensor:
        return sentences @ prototypes.T * self.prototype_scale

    @hookimpl
    def loss(self, step: Step) -> Tensor:
        """A classifier of seen relations, and a margin over the batch's best other relation."""
        classifying = cross_entropy(self.classifier(step.sentences.vectors), step.seen_targets)
        ranking = (self.margin - step.gold_scores + step.hardest_negatives().relu()).relu().sum()
        return self.classifier_weight * classifying + (1 - self.classifier_weight) * ranking

    @hookimpl
    def training_stages(self) -> list[Stage]:
        return [self.stage]

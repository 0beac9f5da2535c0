"""R-BERT (Wu and He, 2019): a classifier of seen relations, whose last layer meets descriptions."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from zsre_bench import Context, Encoder, Example, Method, Stage, Step, Template, Traits, hookimpl

MARKED = Template("{sentence}", "$ {} $", "# {} #")


class RBERT(Method):
    version = 1
    parts = ("frozen_views", "description", "cosine")
    traits = Traits(family="classification")

    def __init__(
        self,
        context: Context,
        encoder: Encoder,
        *,
        dropout: float = 0.1,
        epochs: int = 5,
        batch_size: int = 16,
        learning_rate: float = 2e-5,
        warmup: float = 0,
    ) -> None:
        super().__init__()
        width = encoder.width
        self.encoder = encoder
        self.cls_layer = nn.Sequential(nn.Tanh(), nn.Dropout(dropout), nn.Linear(width, width))
        self.entity_layer = nn.Sequential(nn.Tanh(), nn.Dropout(dropout), nn.Linear(width, width))
        self.hidden = nn.Sequential(nn.Linear(3 * width, context.prototype_width), nn.Tanh())
        self.classifier = nn.Linear(context.prototype_width, len(context.seen))
        self.stage = Stage(
            epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, warmup=warmup
        )

    @hookimpl
    def encode_sentence(self, examples: Sequence[Example]) -> Tensor:
        """[batch, prototype width]. Head and tail share one layer."""
        cls, head, tail = self.encoder.read(examples, MARKED, "cls", "head", "tail")
        entities = [self.entity_layer(entity.mean()) for entity in (head, tail)]
        vectors: Tensor = self.hidden(torch.cat([self.cls_layer(cls.first()), *entities], -1))
        return vectors

    @hookimpl
    def loss(self, step: Step) -> Tensor:
        """Nothing here aligns sentences with descriptions, which is the point of this baseline."""
        return cross_entropy(self.classifier(step.sentences.vectors), step.seen_targets)

    @hookimpl
    def training_stages(self) -> list[Stage]:
        return [self.stage]

"""CE-DA's first stage, dropout noise augmentation: unsupervised SimCSE on the training text."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from zsre_bench import Encoder, Part, Stage, Step, Template, hookimpl


class SimCSE(Part):
    version = 1

    def __init__(
        self,
        encoder: Encoder,
        *,
        joint: bool = False,  # add the loss to the method's own, in place of a stage before it
        dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2,
        temperature: float = 0.02,
        epochs: int = 1,
        batch_size: int = 64,
        learning_rate: float = 3e-5,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.joint = joint
        self.dropout = dropout
        self.temperature = temperature
        self.stage = Stage(
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            warmup=0,
            parameters=list(encoder.parameters()),
            loss=self.contrast,
        )

    def contrast(self, step: Step) -> Tensor:
        """CE-DA's eq. 3: a sentence must find itself, under another dropout mask, in the batch."""
        with self.encoder.dropout(self.dropout):
            [cls] = self.encoder.read(step.examples * 2, Template(), "cls")
        first, second = normalize(cls.first(), dim=-1).chunk(2)
        itself = torch.arange(len(first), device=first.device)
        return cross_entropy(first @ second.T / self.temperature, itself)

    @hookimpl
    def loss(self, step: Step) -> Tensor:
        return self.contrast(step) if self.joint else self.encoder.device.tensor(0.0)

    @hookimpl(tryfirst=True)
    def training_stages(self) -> list[Stage]:
        return [] if self.joint else [self.stage]

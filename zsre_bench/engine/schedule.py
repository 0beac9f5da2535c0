"""What a stage of training asks of AdamW."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import nn

from zsre_bench.errors import UserError


@dataclass(frozen=True)
class ParameterGroup:
    """Parameters with a peak rate of their own, such as a new layer's on a pretrained model."""

    parameters: Iterable[nn.Parameter]
    learning_rate: float
    weight_decay: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", tuple(self.parameters))  # it may be a generator
        if min(self.learning_rate, self.weight_decay or 0) < 0:
            raise UserError("A group's learning_rate and weight_decay must be at least 0.")


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """AdamW's settings for one stage of training.

    A step averages the gradients of `accumulate` batches, and scales them down to `clip_norm`.
    `warmup` is a share of the steps if it is below 1, and else a count of steps. `decay` then
    lowers every rate linearly to zero. With `choose_epoch`, the last stage keeps its best epoch
    on the dev relations.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    warmup: float = 0.1
    decay: bool = True
    weight_decay: float = 0.01
    choose_epoch: bool = True
    groups: Sequence[ParameterGroup] = ()
    clip_norm: float | None = None
    accumulate: int = 1

    def __post_init__(self) -> None:
        if self.batch_size < 1 or min(self.epochs, self.learning_rate, self.warmup) < 0:
            raise UserError(
                "batch_size must be at least 1; epochs, learning_rate and warmup at least 0."
            )
        if self.accumulate < 1 or (self.clip_norm is not None and self.clip_norm <= 0):
            raise UserError("accumulate must be at least 1, and clip_norm above 0.")
        if len(set(self.grouped)) < len(self.grouped):
            raise UserError("A parameter can be in only one of a stage's groups.")

    @property
    def grouped(self) -> list[nn.Parameter]:
        return [weight for group in self.groups for weight in group.parameters]

    def optimizer(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        """For the groups, and for the rest of `parameters`. Each keeps its rate as `peak`."""
        grouped = set(self.grouped)
        rest = ParameterGroup((p for p in parameters if p not in grouped), self.learning_rate)
        settings = [
            {
                "params": group.parameters,
                "peak": group.learning_rate,
                "weight_decay": self.weight_decay if decay is None else decay,
            }
            for group in (rest, *self.groups)
            for decay in [group.weight_decay]
            if group.parameters
        ]
        return torch.optim.AdamW(settings, fused=True)

    def rate(self, peak: float, step: int, steps: int) -> float:
        """The learning rate of a step, counted from 0. No step is wasted at a rate of zero."""
        warm = math.ceil(self.warmup * steps if self.warmup < 1 else self.warmup)
        if step < warm:
            return peak * (step + 1) / warm
        return peak * ((steps - step) / (steps - warm) if self.decay else 1)

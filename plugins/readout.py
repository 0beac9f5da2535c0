"""Sentence vectors from any positions: the encodings that AlignRE's Tables 2 and 3 compare."""

from collections.abc import Sequence
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from zsre_bench import Context, Encoder, Example, Part, Position, Template, hookimpl


class Readout(Part):
    version = 1

    def __init__(
        self,
        context: Context,
        encoder: Encoder,
        *,
        positions: Annotated[tuple[Position, ...], Field(min_length=1)] = ("cls",),
        prompt: str = 'The relation between [MASK] {head} and [MASK] {tail} is "[MASK]"',
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.positions = positions
        text = "{sentence} [SEP] " + prompt if prompt else "{sentence}"
        self.template = Template(text, "# {} #", "@ {} @")
        width, wanted = len(positions) * encoder.width, context.prototype_width
        self.reduce = nn.Identity() if width == wanted else nn.Linear(width, wanted)

    @hookimpl
    def encode_sentence(self, examples: Sequence[Example]) -> Tensor:
        """The mean state of each position, concatenated and mapped to the prototypes' width."""
        states = self.encoder.read(examples, self.template, *self.positions)
        vectors: Tensor = self.reduce(torch.cat([each.mean() for each in states], -1))
        return vectors

"""After training, move the encoder part of the way back to its pretrained weights.

Training on a few dozen relations erases distinctions that only unseen ones need.
"""

from typing import Annotated

from pydantic import Field

from zsre_bench import Encoder, Part, hookimpl


class Anchor(Part):
    version = 1

    def __init__(
        self, encoder: Encoder, *, share: Annotated[float, Field(ge=0, le=1)] = 0.25
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.share = share

    @hookimpl(tryfirst=True)  # other parts must see the final weights
    def after_training(self) -> None:
        self.encoder.blend_with_pretrained(self.share)

"""The trainable encoder: plugins say what to read, and this decides how."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import Tensor, nn

from zsre_bench.data.examples import Example
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.reader import Reader
from zsre_bench.engine.states import States
from zsre_bench.engine.template import Integers, Pieces, Position, Template
from zsre_bench.engine.tokenizing import Tokens, starts_of
from zsre_bench.errors import UserError


class Encoder(Reader):
    """A BERT-like model. All parts of a method share one for each role."""

    def __init__(self, files: ModelFiles, device: Device) -> None:
        from transformers import AutoModel  # late, so that planning a run need not wait for it

        super().__init__(files, device, AutoModel)
        self.width: int = self.model.config.hidden_size
        # Few methods use the pooler, so it stays out of the module tree until one asks.
        self._pooler = [getattr(getattr(self.model, "pooler", None), "dense", None)]
        self.model.pooler = None

    def read(
        self,
        examples: Sequence[Example],
        template: Template,
        *positions: Position,
        fields: Sequence[Mapping[str, str]] | None = None,
    ) -> tuple[States, ...]:
        """The last layer's states at each of the named positions.

        `fields` fills the template's own fields for each example, as a cross-encoder needs.
        """
        return self._encode(*self._fill(examples, template, fields), positions)

    def read_texts(self, texts: Sequence[str], *positions: Position) -> tuple[States, ...]:
        """As `read`, for plain texts such as descriptions, which have `cls` and `all`."""
        pieces = Pieces.of_texts(texts)
        return self._encode(pieces, self.tokenize(pieces, self.learning), positions)

    def group(self, vectors: Tensor, counts: Sequence[int] | Integers) -> States:
        """Deal [sum(counts), width] vectors into rows of so many each."""
        sizes = np.array(counts)
        width = max(sizes.max(), 1)
        mask = np.arange(width) < sizes[:, None]
        real = self.device.tensor(mask)
        if mask.all():
            return States(vectors.reshape(*mask.shape, -1), real)
        index = (starts_of(sizes)[:, None] + np.arange(width)) * mask
        chosen = vectors.index_select(0, self.device.tensor(index.ravel()))
        return States(chosen.view(*mask.shape, -1) * real[..., None], real)

    def pooler(self) -> nn.Module:
        """BERT's dense layer and tanh for the `cls` state, for a plugin to keep and train."""
        return nn.Sequential(self._pooler[0] or nn.Linear(self.width, self.width), nn.Tanh())

    def blend_with_pretrained(self, share: float) -> None:
        """Move every weight so far back towards its value in the model's files."""
        from transformers import AutoModel

        pretrained = self.files.load(AutoModel)[0].state_dict()
        blended = {
            f"model.{name}": weight.detach().lerp(pretrained[name].to(weight.device), share)
            for name, weight in self.model.named_parameters()
        }
        self.load_state_dict(blended, strict=False)

    def _encode(
        self, pieces: Pieces, tokens: Tokens, positions: Sequence[Position]
    ) -> tuple[States, ...]:
        each = [tokens.at(name) for name in positions]
        counts = [np.add.reduceat(here, tokens.starts, dtype=np.int64) for here in each]
        for name, found in zip(positions, counts, strict=True):
            if not found.all():
                text = pieces.text(int(found.argmin()))
                raise UserError(f"This input has no word piece at '{name}': {text[:200]!r}")
        wanted = tokens.at(*positions)
        states = self._outputs(tokens, wanted)
        return tuple(
            self.group(states.index_select(0, self.device.tensor(here[wanted].nonzero()[0])), found)
            for here, found in zip(each, counts, strict=True)
        )

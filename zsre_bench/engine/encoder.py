"""The trainable encoder: plugins say what to read, and this decides how."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from zsre_bench.data.examples import Example
from zsre_bench.engine import forward
from zsre_bench.engine.backbone import Network
from zsre_bench.engine.batching import Integers, lay_out
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.states import States
from zsre_bench.engine.template import Piece, Position, Template
from zsre_bench.engine.tokenizing import PieceTokenizer, Tokens
from zsre_bench.errors import UserError

Flags = NDArray[np.bool_]


class Encoder(Network):
    """A BERT-like model. All parts of a method share one for each role."""

    def __init__(self, files: ModelFiles, device: Device) -> None:
        from transformers import AutoModel  # late, so that planning a run need not wait for it

        super().__init__(files, device, AutoModel)
        self.width: int = self.model.config.hidden_size
        self.tokenize = PieceTokenizer(self.tokenizer, self.max_length)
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
        inputs = template.fill(examples, fields)
        rows = self.tokenize(inputs, remember=self.learning)
        self.count_shortened(examples, rows)
        return self._encode(inputs, rows, positions)

    def read_texts(self, texts: Sequence[str], *positions: Position) -> tuple[States, ...]:
        """As `read`, for plain texts such as descriptions, which have `cls` and `all`."""
        inputs = [[Piece(text, keep="start")] for text in texts]
        return self._encode(inputs, self.tokenize(inputs, remember=self.learning), positions)

    def group(self, vectors: Tensor, counts: Sequence[int]) -> States:
        """Deal [sum(counts), width] vectors into rows of so many each."""
        ends = pairwise([0, *accumulate(counts)])
        return self._gather(vectors, *_pad([range(start, end) for start, end in ends]))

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
        self,
        inputs: Sequence[Sequence[Piece]],
        rows: Sequence[Tokens],
        positions: Sequence[Position],
    ) -> tuple[States, ...]:
        passes, starts = lay_out(rows, self.limits)

        wanted = []
        for name in positions:
            places, mask = _pad([row.positions.get(name, ()) for row in rows])
            if not (found := mask.any(1)).all():
                text = " ".join(piece.text for piece in inputs[int(found.argmin())])
                raise UserError(f"This input has no word piece at '{name}': {text[:200]!r}")
            wanted.append((places + starts[:, None], mask))
        read = np.unique(np.concatenate([places[mask] for places, mask in wanted]))

        outputs, offset = [], 0
        with self.running() as model:
            for part in passes:
                size = part.grid.shape[1]
                here = read[(offset <= read) & (read < offset + size)] - offset
                grid, index = map(self.device.tensor, (part.grid, self.limits.fill(here)))
                outputs.append(forward.states(model, grid, part.groups, index)[: len(here)])
                offset += size
        states = torch.cat(outputs).float()
        return tuple(
            self._gather(states, np.searchsorted(read, places) * mask, mask)
            for places, mask in wanted
        )

    def _gather(self, vectors: Tensor, index: Integers, mask: Flags) -> States:
        real = self.device.tensor(mask)
        chosen = vectors.index_select(0, self.device.tensor(index.ravel()))
        return States(chosen.view(*index.shape, -1) * real[..., None], real)


def _pad(rows: Sequence[Sequence[int]]) -> tuple[Integers, Flags]:
    counts = np.fromiter(map(len, rows), np.int64)
    mask = np.arange(max(counts.max(), 1)) < counts[:, None]
    padded = np.zeros(mask.shape, np.int64)
    padded[mask] = np.fromiter(chain.from_iterable(rows), np.int64)
    return padded, mask

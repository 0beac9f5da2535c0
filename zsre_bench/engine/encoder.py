"""The trainable encoder: plugins say what to read, and this decides how."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from itertools import accumulate, chain, pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from zsre_bench.data.examples import Example
from zsre_bench.engine.backbone import Backbone
from zsre_bench.engine.batching import Integers, Limits, lay_out, round_up
from zsre_bench.engine.cpu_kernels import adapt_to_cpu
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.inference_copy import inference_copy
from zsre_bench.engine.states import States
from zsre_bench.engine.template import Piece, Position, Template
from zsre_bench.engine.tokenizing import PieceTokenizer
from zsre_bench.errors import UserError

_MAX_LENGTH = 512
# A CPU wants passes that stay in its cache; a GPU wants few, large kernels.
_CPU_INFERENCE = Limits(padding=2, tokens=2048, multiple=64)
_CPU_TRAINING = Limits(padding=12, tokens=8192, multiple=64)
_GPU = Limits(padding=8192, tokens=65536, multiple=64)


class Encoder(Backbone, nn.Module):
    """A BERT-like model with its tokeniser. All parts of a method share one for each role."""

    def __init__(self, files: ModelFiles, device: Device) -> None:
        # Imported late: planning a run imports this class, and must not wait for transformers.
        from transformers import AutoModel

        from zsre_bench.engine import forward

        super().__init__(files, device)
        self.model, tokenizer = files.load(AutoModel)
        config = self.model.config
        self.width: int = config.hidden_size
        self.tokenizer = PieceTokenizer(
            tokenizer, min(_MAX_LENGTH, config.max_position_embeddings, tokenizer.model_max_length)
        )
        self._forward = forward.forward_padded
        if forward.can_pack(config):
            self.model.set_attn_implementation(forward.PACKED_ATTENTION)
            self._forward = forward.forward_packed
        if device.kind == "cpu":
            adapt_to_cpu(self.model)

        # Held outside the module tree: neither is to be trained, counted or saved with it.
        self._aside: dict[str, Any] = {"pooler": getattr(self.model, "pooler", None)}
        self.model.pooler = None
        self.register_load_state_dict_post_hook(_drop_inference_copy)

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
        values = fields or [{}] * len(examples)
        inputs = [template.pieces(*pair) for pair in zip(examples, values, strict=True)]
        return self._encode(inputs, positions)

    def read_texts(self, texts: Sequence[str], *positions: Position) -> tuple[States, ...]:
        """As `read`, for plain texts such as descriptions, which have `cls` and `all`."""
        return self._encode([[Piece(text, keep="start")] for text in texts], positions)

    def group(self, vectors: Tensor, counts: Sequence[int]) -> States:
        """Deal [sum(counts), width] vectors into rows of so many each."""
        ends = pairwise([0, *accumulate(counts)])
        return self._gather(vectors, *_pad([range(start, end) for start, end in ends]))

    def pooler(self) -> nn.Module:
        """BERT's dense layer and tanh for the `cls` state, for a plugin to keep and train."""
        pretrained = getattr(self._aside["pooler"], "dense", None)
        return nn.Sequential(pretrained or nn.Linear(self.width, self.width), nn.Tanh())

    def train(self, mode: bool = True) -> Self:
        if mode:
            _drop_inference_copy(self)
        return super().train(mode)

    def _encode(
        self, inputs: Sequence[Sequence[Piece]], positions: Sequence[Position]
    ) -> tuple[States, ...]:
        learning = self.training or torch.is_grad_enabled()
        # Only training reuses earlier work, so a timed prediction pays for all that it needs.
        rows = self.tokenizer(inputs, remember=learning)
        self.shortened += sum(row.shortened for row in rows)
        limits = _CPU_TRAINING if learning else _CPU_INFERENCE
        limits = limits if self.device.kind == "cpu" else _GPU
        passes, starts = lay_out(rows, limits)

        wanted = []
        for name in positions:
            places, mask = _pad([row.positions.get(name, ()) for row in rows])
            if not (found := mask.any(1)).all():
                text = " ".join(piece.text for piece in inputs[found.argmin()])
                raise UserError(f"This input has no word piece at '{name}': {text[:200]!r}")
            wanted.append((places + starts[:, None], mask))
        read = np.unique(np.concatenate([places[mask] for places, mask in wanted]))

        model = self.model if learning else self._inference_model(limits)
        mixed = learning and self.device.precision != "fp32"
        outputs, offset = [], 0
        for part in passes:
            size = part.grid.shape[1]
            here = read[(offset <= read) & (read < offset + size)] - offset
            filled = np.resize(here, round_up(len(here), limits.multiple // 4))
            part.grid[2] *= self.tokenizer.second_segment_id
            grid, index = self.device.tensor(part.grid), self.device.tensor(filled)
            with torch.autocast(self.device.kind, self.device.dtype) if mixed else nullcontext():
                outputs.append(self._forward(model, grid, part.groups, index)[: len(here)])
            offset += size
        states = torch.cat(outputs).float()
        return tuple(
            self._gather(states, np.searchsorted(read, places) * mask, mask)
            for places, mask in wanted
        )

    def _gather(self, vectors: Tensor, index: Integers, mask: Any) -> States:
        real = self.device.tensor(mask)
        chosen = vectors.index_select(0, self.device.tensor(index.ravel()))
        return States(chosen.view(*index.shape, -1) * real[..., None], real)

    def _inference_model(self, limits: Limits) -> Any:
        if "inference" not in self._aside:
            self._aside["inference"] = inference_copy(self.model, self.device, limits.tokens)
        return self._aside["inference"]


def _drop_inference_copy(encoder: Encoder, *_: object) -> None:
    encoder._aside.pop("inference", None)


def _pad(rows: Sequence[Sequence[int]]) -> tuple[Integers, Any]:
    counts = np.fromiter(map(len, rows), np.int64)
    mask = np.arange(max(counts.max(), 1)) < counts[:, None]
    padded = np.zeros(mask.shape, np.int64)
    padded[mask] = np.fromiter(chain.from_iterable(rows), np.int64)
    return padded, mask

"""A model that reads whole inputs, as BERT does: packed if it can be, and else as it is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zsre_bench.data.examples import Example
from zsre_bench.engine.architectures import ARCHITECTURES, Bert, Ready, has_segments
from zsre_bench.engine.attention import Attention
from zsre_bench.engine.backbone import Network
from zsre_bench.engine.batching import Group, Limits, lay_out, shelve, split
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.layers import modules_of, operations
from zsre_bench.engine.prepacking import can_prepack, is_hooked
from zsre_bench.engine.replay import Replays, can_replay
from zsre_bench.engine.shortcuts import agrees
from zsre_bench.engine.template import FLAG, Pieces, Template
from zsre_bench.engine.tokenizing import Flags, PieceTokenizer, Tokens

_UNPACKED_PADDING = 256  # there, one more group is one more call of the whole model
_MOST_RECORDED = 16384  # so many tokens keep a GPU busy for longer than their launches take
_LIBRARIES = ("torch.", "transformers.", "peft.", "zsre_bench.")


class Reader(Network):
    """Subclasses say what they take from the model, in `_from_packed` and `_from_stock`."""

    def __init__(self, files: ModelFiles, device: Device, auto_class: Any) -> None:
        super().__init__(files, device, auto_class)
        self.tokenize = PieceTokenizer(self.tokenizer, self.max_length)
        self.replays = Replays(self.model, device)

    @property
    def is_packed(self) -> bool:
        """Packing reads the layers' weights, and would miss a plugin's own modules and hooks."""
        return self._architecture is not None and all(map(_is_stock, modules_of(self.model)))

    def freeze_words(self) -> None:
        """Keep the table of word vectors as it is, which may be half of all the weights."""
        self.model.get_input_embeddings().requires_grad_(False)

    def _prepare(self) -> None:
        kind = ARCHITECTURES.get(self.model.config.model_type)
        self._architecture = (
            _tried(kind(self.model), self._from_packed, self._from_stock) if kind else None
        )

    def _from_packed(self, architecture: Bert, states: Tensor) -> Tensor:
        """From the last layer's states at the places that are read."""
        return states

    def _from_stock(self, output: Any, length: int) -> Tensor:
        """[rows, length, …], from what the model returns for a group."""
        states: Tensor = output.last_hidden_state
        return states

    def _fill(
        self,
        examples: Sequence[Example],
        template: Template,
        fields: Sequence[Mapping[str, str]] | None,
    ) -> tuple[Pieces, Tokens]:
        tokens = self.tokenize(pieces := template.fill(examples, fields), self.learning)
        # An example that is paired with many relations counts once.
        self.shortened += len({id(examples[n]) for n in np.flatnonzero(tokens.shortened).tolist()})
        return pieces, tokens

    def _outputs(self, tokens: Tokens, wanted: Flags) -> Tensor:
        """In float32, a row for each wanted token."""
        architecture, limits = self._architecture if self.is_packed else None, self.limits
        if not architecture:
            limits = replace(limits, padding=max(limits.padding, _UNPACKED_PADDING))
        is_recordable = architecture and architecture.is_recordable and can_replay(self.device)
        if is_recordable and self.learning and len(tokens.ids) <= _MOST_RECORDED:
            passes, places = shelve(tokens)
        else:
            passes, places = lay_out(tokens, limits, self.max_length)
        places = places[wanted]
        read, outputs, offset = np.sort(places), [], 0
        for part in passes:
            size = part.grid.shape[1]
            here = read[slice(*read.searchsorted([offset, offset + size]))] - offset
            grid, index = map(self.device.tensor, (part.grid, limits.fill(here)))
            outputs.append(self._pass(architecture, grid, part.groups, index)[: len(here)])
            offset += size
        joined = torch.cat(outputs) if len(outputs) > 1 else outputs[0]
        return joined.index_select(0, self.device.tensor(read.searchsorted(places))).float()

    def _pass(
        self, architecture: Bert | None, grid: Tensor, groups: list[Group], read: Tensor
    ) -> Tensor:
        if not architecture:
            with self.running() as model:
                return _stock_pass(model, self._from_stock, grid, groups, read)
        exact = self._in_float32 and not self.learning
        device = replace(self.device, precision="fp32") if exact else self.device

        def run(grid: Tensor, read: Tensor) -> Tensor:
            ready = self._ready(architecture, device)
            return architecture.states(grid, Attention(groups, grid, device), read, ready)

        with device.current():
            if groups[0].shared:
                # A graph reads all tokens, so that its shape does not depend on those wanted.
                states = self.replays(
                    lambda grid: run(grid, torch.arange(grid.shape[1], device=grid.device)),
                    grid,
                    groups[0].length,
                ).index_select(0, read)
            else:
                states = run(grid, read)
            return self._from_packed(architecture, states)

    def _ready(self, architecture: Bert, device: Device) -> Ready:
        """In training, each layer is cast when its turn comes, and so is still in the cache."""
        if self.learning or self._in_float32:
            return ((layer, operations(layer, device)) for layer in architecture.layers())
        if "layers" not in self._copies:
            size = self.limits.tokens if can_prepack(device) else None
            self._copies["layers"] = [
                (x, operations(x, device, size)) for x in architecture.layers()
            ]
        kept: Ready = self._copies["layers"]
        return kept


def _tried(
    architecture: Bert,
    from_packed: Callable[[Bert, Tensor], Tensor],
    from_stock: Callable[[Any, int], Tensor],
) -> Bert | None:
    """The architecture, if a trial on the CPU gives the stock model's output."""
    if not architecture.is_supported:
        return None
    model, lengths = architecture.model, np.array([9, 8, 4])
    places = np.concatenate([np.arange(length) for length in lengths])
    flags = FLAG["second"] * (places > 2)
    tokens = Tokens(places + 5, flags, lengths, lengths < 0)
    [part], laid = lay_out(tokens, Limits(padding=2, tokens=64, multiple=32), 64)
    grid, read = torch.as_tensor(part.grid), torch.as_tensor(laid[places == 0])

    def packed() -> Tensor:
        cpu = Device("cpu", "fp32")
        ready = [(layer, operations(layer, cpu)) for layer in architecture.layers()]
        attention = Attention(part.groups, grid, cpu)
        return from_packed(architecture, architecture.states(grid, attention, read, ready))

    def stock() -> Tensor:
        return _stock_pass(model, from_stock, grid, part.groups, read)

    return architecture if agrees("packed batches", packed, stock) else None


def _stock_pass(
    model: Any, take: Callable[[Any, int], Tensor], grid: Tensor, groups: list[Group], read: Tensor
) -> Tensor:
    """Run group after group through the model as it is, which suits any architecture."""

    def outputs() -> Iterator[Tensor]:
        for group, part in zip(groups, split(grid.T, groups), strict=False):
            ids, _, segments, real = part.T.reshape(4, -1, group.length)
            output = model(
                input_ids=ids.masked_fill(real == 0, model.config.pad_token_id or 0),
                attention_mask=real,
                **({"token_type_ids": segments} if has_segments(model) else {}),
                # A decoder would keep all its keys and values, for a next token that never comes.
                **({"use_cache": False} if getattr(model.config, "use_cache", False) else {}),
            )
            yield take(output, group.length).flatten(0, 1)

    return torch.cat(list(outputs())).index_select(0, read)


def _is_stock(module: nn.Module) -> bool:
    return not is_hooked(module) and type(module).__module__.startswith(_LIBRARIES)

"""One pass through a transformers encoder, giving states only where they will be read."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from zsre_bench.engine import cpu_kernels
from zsre_bench.engine.batching import Group, Limits, lay_out
from zsre_bench.engine.shortcuts import agrees, expect_narrowed
from zsre_bench.engine.tokenizing import Tokens

_PACKED_ATTENTION = "zsre_bench_packed"
# Architectures in which only attention mixes tokens, with the position id of their first token.
_FIRST_POSITION = {"bert": 0, "roberta": 2, "xlm-roberta": 2}


def prepare(model: Any) -> None:
    """Let a model on the CPU run packed, if a trial gives the stock model's states."""
    from transformers import AttentionInterface

    if model.config.model_type not in _FIRST_POSITION or hasattr(model, "generate"):
        return
    stock = model.config._attn_implementation
    first_segment = 3 if _has_segments(model) else 9
    inputs = [Tokens(list(range(5, 5 + size)), first_segment, {}, False) for size in (9, 8, 4)]
    [part], _ = lay_out(inputs, Limits(padding=2, tokens=64, multiple=32))
    grid, read = torch.as_tensor(part.grid), torch.as_tensor(part.grid[3].nonzero()[0])

    def trial(attention: str) -> Tensor:
        AttentionInterface.register(_PACKED_ATTENTION, _packed_attention)
        model.set_attn_implementation(attention)
        return states(model.base_model, grid, part.groups, read)

    if not agrees("packed batches", lambda: trial(_PACKED_ATTENTION), lambda: trial(stock)):
        model.set_attn_implementation(stock)


def states(model: Any, grid: Tensor, groups: list[Group], read: Tensor) -> Tensor:
    """The last layer at the places to `read`."""
    if _is_packed(model):
        found: Tensor = _packed_output(model, grid, groups, read).last_hidden_state[:, 0]
        return found
    outputs = _padded_outputs(model, grid, groups)
    return torch.cat([out.last_hidden_state.flatten(0, 1) for out in outputs]).index_select(0, read)


def logits(model: Any, grid: Tensor, groups: list[Group], firsts: Tensor) -> Tensor:
    """A classifier's output for each input. `firsts` are their first places, and then filler."""
    if _is_packed(model):
        found: Tensor = _packed_output(model, grid, groups, firsts).logits
        expect_narrowed(found, firsts)
        return found[: sum(len(group.rows) for group in groups)]
    return torch.cat([out.logits for out in _padded_outputs(model, grid, groups)])


def _is_packed(model: Any) -> bool:
    return bool(model.config._attn_implementation == _PACKED_ATTENTION)


def _has_segments(model: Any) -> bool:
    return getattr(model.config, "type_vocab_size", 0) > 1


def _padded_outputs(model: Any, grid: Tensor, groups: list[Group]) -> Iterator[Any]:
    """Run group after group through the model as it is, which suits any architecture."""
    for group, part in zip(groups, _split(grid.T, groups), strict=False):
        ids, _, segments, real = part.T.reshape(4, -1, group.length)
        yield model(
            input_ids=ids.masked_fill(real == 0, model.config.pad_token_id or 0),
            attention_mask=real,
            **({"token_type_ids": segments} if _has_segments(model) else {}),
        )


def _packed_output(model: Any, grid: Tensor, groups: list[Group], read: Tensor) -> Any:
    """Run all groups as one long row, so that each linear layer is one large product.

    After the last attention nothing mixes tokens, so the rest runs on the `read` ones alone. Each
    becomes a sequence of one token, which is what a classifier's head reads.
    """
    ids, places, segments, real = grid[:, None]
    masks = [
        part.view(-1, 1, 1, group.length).bool() if group.padded else None
        for group, part in zip(groups, _split(real[0], groups), strict=False)
    ]
    narrowing = model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(
        lambda _, inputs: tuple(each[0].index_select(0, read)[:, None] for each in inputs)
    )
    with narrowing:
        return model(
            input_ids=ids,
            token_type_ids=segments,
            position_ids=places + _FIRST_POSITION[model.config.model_type],
            packed=(groups, masks),
        )


def _split(tokens: Tensor, groups: list[Group]) -> tuple[Tensor, ...]:
    """A part for each group, and last the filler, which may be empty."""
    sizes = [group.size for group in groups]
    return tuple(tokens.split([*sizes, len(tokens) - sum(sizes)]))


def _packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    packed: tuple[list[Group], list[Tensor | None]],
    dropout: float = 0.0,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attend within each input: [1, heads, tokens, size] to [1, tokens, heads, size]."""
    groups, masks = packed
    attend = cpu_kernels.attention if query.is_cpu else scaled_dot_product_attention
    queries, keys, values = (
        _split(each.squeeze(0).transpose(0, 1), groups) for each in (query, key, value)
    )
    outputs = []
    for group, mask, *parts in zip(groups, masks, queries, keys, values, strict=False):
        q, k, v = (part.unflatten(0, (-1, group.length)).transpose(1, 2) for part in parts)
        outputs.append(attend(q, k, v, mask, dropout).transpose(1, 2).flatten(0, 1))
    return torch.cat([*outputs, values[-1]])[None], None

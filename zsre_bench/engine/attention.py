"""Attention within each input of a packed pass."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from zsre_bench.engine import cpu_kernels
from zsre_bench.engine.batching import Group, round_up, split
from zsre_bench.engine.device import Device

#: What a model adds to a group's scores, given its queries and keys.
Bias = Callable[[Tensor, Tensor], Tensor]

#: Added to the score of a key that is out of sight. A finite one gives no NaN if all keys are.
UNSEEN = -1e4
_ALIGNMENT = 16  # CUDA's kernel copies a mask whose rows are not so aligned, in every layer


class Attention:
    """For all layers of one pass."""

    def __init__(self, groups: list[Group], grid: Tensor, device: Device) -> None:
        self.dtype = device.dtype
        self.longest = groups[0].length
        self._groups = groups
        self._on_cpu = device.style == "cpu"
        if groups[0].shared:
            # Each place 0 starts an input, so a token of padding sees only itself.
            inputs = (grid[1] == 0).view(-1, 1, 1, self.longest).cumsum(-1)
            self._masks: list[Tensor | None] = [(inputs != inputs.mT).to(self.dtype) * UNSEEN]
            return
        hidden = (1 - grid[3]).to(self.dtype) * UNSEEN
        self._masks = [
            _aligned(part.view(-1, 1, 1, group.length)) if group.padded else None
            for group, part in zip(groups, split(hidden, groups), strict=False)
        ]

    def __call__(self, qkv: Tensor, rate: float, scale: float, bias: Bias | None) -> Tensor:
        """[tokens, 3, heads, size] to [tokens, heads * size]."""
        _, _, heads, size = qkv.shape
        by_hand = self._on_cpu and (qkv.requires_grad or rate > 0)
        attend = cpu_kernels.attention if by_hand else scaled_dot_product_attention
        *parts, filler = split(qkv, self._groups)
        outputs = []
        for group, mask, part in zip(self._groups, self._masks, parts, strict=True):
            rows = part.view(-1, group.length, 3, heads, size).unbind(2)
            q, k, v = (each.transpose(1, 2) for each in rows)
            if bias:
                mask = bias(q, k) if mask is None else bias(q, k) + mask
            output = attend(q, k, v, mask, rate, scale=scale)
            outputs.append(output.transpose(1, 2).reshape(-1, heads * size))
        if len(filler):
            outputs.append(filler.detach()[:, 0].flatten(1))
        return torch.cat(outputs) if len(outputs) > 1 else outputs[0]


def _aligned(mask: Tensor) -> Tensor:
    length = mask.shape[-1]
    return pad(mask, (0, round_up(length, _ALIGNMENT) - length))[..., :length]

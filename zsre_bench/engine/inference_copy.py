"""A copy of a trained encoder that can only predict, and does so faster."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from zsre_bench.engine.device import Device, cpu_has_bf16
from zsre_bench.engine.shortcuts import agrees


@torch.no_grad()
def inference_copy(model: nn.Module, device: Device, tokens: int) -> nn.Module:
    """Hold the weights in the device's precision and, on a CPU, in its kernels' own layout."""
    converted = {
        id(weight): nn.Parameter(weight.detach().to(device.dtype), requires_grad=False)
        for weight in model.parameters()
    }
    copy = deepcopy(model, converted).eval()
    if device.kind == "cpu" and _can_prepack(device):
        parent: Any
        for parent in list(copy.modules()):
            for name, child in parent.named_children():
                if type(child) is nn.Linear:
                    setattr(parent, name, _PrepackedLinear(child, tokens))
            if type(getattr(parent, "intermediate_act_fn", None)).__name__ == "GELUActivation":
                _fuse_gelu(parent, device)
    return copy


class _PrepackedLinear(nn.Module):
    """The oneDNN operators that `torch.compile` would choose, without its minute of compiling."""

    def __init__(self, linear: nn.Linear, tokens: int) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight, tokens)
        self._bias = linear.bias
        self.in_features = linear.in_features
        self.then_gelu = False

    def forward(self, states: Tensor) -> Tensor:
        linear = torch.ops.mkldnn._linear_pointwise
        activation = ("gelu", [], "none") if self.then_gelu else ("none", list[float](), "")
        output: Tensor = linear(states, self.weight, self._bias, *activation)
        return output


def _can_prepack(device: Device) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    supported = device.precision == "fp32" or cpu_has_bf16()
    if not (is_x86 and supported and torch.backends.mkldnn.is_available()):
        return False
    linear, values = nn.Linear(64, 48, device="meta"), _varied(device, 5, 64)
    linear.weight = nn.Parameter(_varied(device, 48, 64))
    linear.bias = nn.Parameter(_varied(device, 48))
    return agrees(
        "torch's prepacked linear layers",
        lambda: _PrepackedLinear(linear, len(values))(values),
        lambda: linear(values),
    )


def _fuse_gelu(block: Any, device: Device) -> None:
    """Move the GELU into the layer `dense`, provided that the block then computes the same."""
    dense, activation = getattr(block, "dense", None), block.intermediate_act_fn
    if not isinstance(dense, _PrepackedLinear):
        return

    def arrange(*, fused: bool) -> Any:
        dense.then_gelu = fused
        block.intermediate_act_fn = nn.Identity() if fused else activation
        return block

    values = _varied(device, 2, dense.in_features)
    fast, stock = (lambda: arrange(fused=True)(values)), (lambda: arrange(fused=False)(values))
    arrange(fused=agrees("the fused GELU", fast, stock))


def _varied(device: Device, *shape: int) -> Tensor:
    """Test values that draw on no one else's random numbers."""
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(device.dtype)

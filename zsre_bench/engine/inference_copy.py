"""A copy of a trained encoder that can only predict, and does so faster."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from zsre_bench.engine.device import Device, cpu_has_bf16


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
                parent.dense.then_gelu = True
                parent.intermediate_act_fn = nn.Identity()
    return copy


def _can_prepack(device: Device) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    supported = device.precision == "fp32" or cpu_has_bf16()
    return is_x86 and supported and torch.backends.mkldnn.is_available()


class _PrepackedLinear(nn.Module):
    """The oneDNN operators that `torch.compile` would choose, without its minute of compiling."""

    def __init__(self, linear: nn.Linear, tokens: int) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight, tokens)
        self._bias = linear.bias
        self.then_gelu = False

    def forward(self, states: Tensor) -> Tensor:
        linear = torch.ops.mkldnn._linear_pointwise
        activation = ("gelu", [], "none") if self.then_gelu else ("none", list[float](), "")
        output: Tensor = linear(states, self.weight, self._bias, *activation)
        return output

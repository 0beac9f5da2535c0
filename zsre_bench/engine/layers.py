"""A transformer layer's weights, made ready to compute with in the device's precision.

Activations then stay in that precision throughout, so a step casts nothing but the weights.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, linear

from zsre_bench.engine import cpu_kernels
from zsre_bench.engine.device import Device, cpu_has_bf16
from zsre_bench.engine.prepacking import PrepackedLinear

Operation = Callable[[Tensor], Tensor]


class Layer(NamedTuple):
    """Where a model keeps one layer's modules. `dropouts` are attention's, and each half's."""

    qkv: Sequence[nn.Module]
    mix: nn.Module
    first_norm: nn.Module
    up: nn.Module
    down: nn.Module
    second_norm: nn.Module
    activation: Operation
    dropouts: tuple[float, Operation, Operation]


class Operations(NamedTuple):
    """`qkv` is one product for all three, and `up` includes the activation."""

    qkv: Operation
    mix: Operation
    first_norm: Operation
    up: Operation
    down: Operation
    second_norm: Operation


def operations(layer: Layer, device: Device, prepack_for: int | None = None) -> Operations:
    """With `prepack_for`, a pass's size, they predict faster on a CPU, and cannot train."""
    slots = [layer.qkv, *([module] for module in layer[1:6])]
    stacks = [stack for modules in slots if _are_plain(modules) for stack in _stacks(modules)]
    weights = iter(_cast(stacks, device.dtype))
    ready = Operations(*(_operation(modules, weights, device, prepack_for) for modules in slots))
    if isinstance(ready.up, PrepackedLinear) and ready.up.absorb(layer.activation):
        return ready
    up, activation = ready.up, layer.activation
    return ready._replace(up=lambda states: activation(up(states)))


def modules_of(model: nn.Module) -> list[nn.Module]:
    """As `model.modules()`, which is too slow for every pass: it builds each one's name."""
    found = [model]
    for module in found:
        found += [child for child in module._modules.values() if child is not None]
    return found


def _are_plain(modules: Sequence[Any]) -> bool:
    return all(type(module) in (nn.Linear, nn.LayerNorm) for module in modules)


def _stacks(modules: Sequence[Any]) -> list[list[Tensor]]:
    """The modules' weights and, if they have them, their biases."""
    weights, biases = [each.weight for each in modules], [each.bias for each in modules]
    return [weights] if biases[0] is None else [weights, biases]


def _operation(
    modules: Sequence[Any], weights: Iterator[Tensor], device: Device, prepack_for: int | None
) -> Operation:
    if not _are_plain(modules):
        return partial(_call_as_they_are, modules, device.dtype)
    first = modules[0]
    weight, bias = next(weights), None if first.bias is None else next(weights)
    if type(first) is nn.LayerNorm:
        norm = cpu_kernels.layer_norm if device.style == "cpu" else layer_norm
        return lambda states: norm(states, weight.shape, weight, bias, first.eps)
    if prepack_for:
        return PrepackedLinear(weight, bias, prepack_for)
    is_emulated = device.style == "cpu" and device.precision == "bf16" and not cpu_has_bf16()
    return partial(cpu_kernels.widened_linear if is_emulated else linear, weight=weight, bias=bias)


def _call_as_they_are(modules: Sequence[nn.Module], dtype: torch.dtype, states: Tensor) -> Tensor:
    """For what has taken a linear layer's place, such as a layer with an adapter."""
    if dtype == torch.float32:
        outputs = [module(states) for module in modules]
    else:
        with torch.autocast(states.device.type, dtype):
            outputs = [module(states).to(dtype) for module in modules]
    return torch.cat(outputs, -1) if len(outputs) > 1 else outputs[0]


def _cast(stacks: list[list[Tensor]], dtype: torch.dtype) -> Sequence[Tensor]:
    """Each stack as one tensor of that type."""
    if dtype == torch.float32 or not stacks:
        return [torch.cat(stack) if len(stack) > 1 else stack[0] for stack in stacks]
    sizes = [[len(weight) for weight in stack] for stack in stacks]
    cast: Sequence[Tensor] = _Cast.apply(dtype, sizes, *chain(*stacks))
    return cast


class _Cast(torch.autograd.Function):
    """One kernel casts and joins all of a layer's weights, and one casts their gradients back."""

    @staticmethod
    def forward(ctx: Any, dtype: torch.dtype, sizes: list[list[int]], *weights: Tensor) -> Any:
        ctx.sizes = sizes
        ctx.set_materialize_grads(False)
        joined, targets, frozen = [], list[Tensor](), []
        for rows in sizes:
            stack = weights[len(targets) : len(targets) + len(rows)]
            joined.append(stack[0].new_empty((sum(rows), *stack[0].shape[1:]), dtype=dtype))
            targets += _parts(joined[-1], rows)
            if not any(weight.requires_grad for weight in stack):
                frozen.append(joined[-1])
        torch._foreach_copy_(targets, weights)
        ctx.mark_non_differentiable(*frozen)
        return tuple(joined)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> Any:
        parts = [
            part
            for gradient, rows in zip(gradients, ctx.sizes, strict=True)
            for part in ([None] * len(rows) if gradient is None else _parts(gradient, rows))
        ]
        full = [None if p is None else torch.empty_like(p, dtype=torch.float32) for p in parts]
        targets, sources = ([x for x in each if x is not None] for each in (full, parts))
        torch._foreach_copy_(targets, sources)
        return None, None, *full


def _parts(joined: Tensor, rows: list[int]) -> Sequence[Tensor]:
    return joined.split_with_sizes(rows) if len(rows) > 1 else [joined]

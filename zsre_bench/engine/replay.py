"""Training passes as CUDA graphs: a step launches two of them in place of hundreds of kernels.

Only the model's own layers are recorded, so a plugin's code around them may do as it likes.
"""

import gc
import os
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from zsre_bench.engine.device import Device
from zsre_bench.engine.layers import modules_of

_SWITCH = "ZSRE_BENCH_CUDA_GRAPHS"
_LANES = 4
_PLAIN = ("torch.", "transformers.")

#: From a pass's grid to the states of all its tokens.
Run = Callable[[Tensor], Tensor]


def can_replay(device: Device) -> bool:
    return device.kind == "cuda" and not torch.version.hip and os.environ.get(_SWITCH) != "0"


class Recorder:
    """Its graphs share their memory, so only one pass of theirs can await its backward."""

    def __init__(self, device: Device) -> None:
        self._stream = _side_stream(device.name)
        self._pool = torch.cuda.graph_pool_handle()

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """Libraries set themselves up on a stream's first call, which no graph may hold."""
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            yield
        torch.cuda.synchronize()

    def record(self, work: Callable[[], Tensor]) -> tuple[Tensor, Callable[[], None]]:
        """The tensor that `work` returns, and a function that fills it anew."""
        graph = torch.cuda.CUDAGraph()
        with _uncollected(), torch.cuda.graph(graph, self._pool, self._stream, "thread_local"):
            return work(), graph.replay


@dataclass(frozen=True)
class _Recording:
    """`forward` goes from `grid` to `states`, and `backward` from `upstream` to `gradients`."""

    grid: Tensor
    forward: Callable[[], None]
    states: Tensor
    upstream: Tensor
    backward: Callable[[], None]
    gradients: Tensor


@dataclass
class _Lane:
    """It is taken for as long as autograd keeps its last pass's `ticket`."""

    recorder: Recorder
    recordings: dict[Hashable, _Recording] = field(default_factory=dict)
    ticket: Callable[[], Tensor | None] = lambda: None


class Replays:
    """One model's recorded passes. Each is recorded when its shape first comes."""

    def __init__(self, model: nn.Module, device: Device) -> None:
        self._model, self._device = model, device
        self.forget()

    def __reduce__(self) -> tuple[Any, ...]:
        return Replays, (self._model, self._device)  # a copy has other weights

    def forget(self) -> None:
        self._lanes: list[_Lane] = []
        self._addresses: list[tuple[int, bool]] = []
        self._shared: tuple[Tensor, Tensor] | None = None

    def __call__(self, run: Run, grid: Tensor, length: int) -> Tensor:
        """What `run(grid)` gives, for rows of that length."""
        modules = modules_of(self._model)
        # An adapter has switches of its own, which a recording would miss.
        is_plain = all(type(each).__module__.startswith(_PLAIN) for each in modules)
        if not (is_plain and torch.is_grad_enabled()) or torch.is_autocast_enabled():
            return run(grid)
        weights = [w for each in modules for w in each._parameters.values() if w is not None]
        addresses = [(weight.data_ptr(), weight.requires_grad) for weight in weights]
        if addresses != self._addresses:
            self.forget()
            self._addresses = addresses
            if trained := [weight for weight in self._model.parameters() if weight.requires_grad]:
                self._lanes = [_Lane(Recorder(self._device)) for _ in range(_LANES)]
                joined = _Join.apply(*trained)
                self._shared = joined, joined.new_empty(len(joined))
        lane = next((lane for lane in self._lanes if lane.ticket() is None), None)
        if not (lane and self._shared):
            return run(grid)
        joined, gradients = self._shared
        rates = tuple(each.p for each in modules if isinstance(each, nn.Dropout))
        key = (grid.shape, length, rates, tuple(each.training for each in modules))
        if key not in lane.recordings:
            with self._device.keeping_random_state():
                lane.recordings[key] = self._record(run, grid.clone(), gradients, lane.recorder)
        ticket = torch.empty(0)
        lane.ticket = weakref.ref(ticket)
        states: Tensor = _Replay.apply(joined, grid, ticket, lane.recordings[key])
        return states

    def _record(self, run: Run, grid: Tensor, gradients: Tensor, recorder: Recorder) -> _Recording:
        # Autograd ties the weights themselves to the main stream, which a graph may not touch.
        caller = _Caller(self._model, run)
        trained = ((name, w) for name, w in caller.named_parameters() if w.requires_grad)
        aliases = {name: weight.detach().requires_grad_() for name, weight in trained}

        def forward() -> Any:
            return torch.func.functional_call(caller, aliases, grid)

        def backward(states: Tensor, upstream: Tensor) -> Tensor:
            each = torch.autograd.grad(
                states, [*aliases.values()], upstream, retain_graph=True, materialize_grads=True
            )
            return torch.cat([gradient.flatten() for gradient in each], out=gradients)

        with recorder.rehearsing():
            states = forward()
            backward(states, states.detach())
        upstream = torch.empty_like(states)
        del states
        states, replay_forward = recorder.record(forward)
        _, replay_backward = recorder.record(lambda: backward(states, upstream))
        return _Recording(
            grid, replay_forward, states.detach(), upstream, replay_backward, gradients
        )


class _Caller(nn.Module):
    def __init__(self, model: nn.Module, run: Run) -> None:
        super().__init__()
        self.model, self.forward = model, run


class _Join(torch.autograd.Function):
    """Stands for all weights end to end, so that two passes' gradients add up in one kernel."""

    @staticmethod
    def forward(ctx: Any, *weights: Tensor) -> Tensor:
        ctx.shapes = [weight.shape for weight in weights]
        ctx.sizes = [weight.numel() for weight in weights]
        return weights[0].new_zeros(()).expand(sum(ctx.sizes))

    @staticmethod
    def backward(ctx: Any, gradients: Tensor) -> Any:
        parts = zip(gradients.split_with_sizes(ctx.sizes), ctx.shapes, strict=True)
        return tuple(part if len(shape) == 1 else part.view(shape) for part, shape in parts)


class _Replay(torch.autograd.Function):
    """Results are copied out, since the next replay overwrites them."""

    @staticmethod
    def forward(ctx: Any, _: Tensor, grid: Tensor, ticket: Tensor, recording: _Recording) -> Tensor:
        ctx.save_for_backward(ticket)
        ctx.recording = recording
        recording.grid.copy_(grid)
        recording.forward()
        return recording.states.clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> Any:
        _ = ctx.saved_tensors  # raises if the ticket was given up
        recording = ctx.recording
        recording.upstream.copy_(upstream)
        recording.backward()
        return recording.gradients.clone(), None, None, None


@cache
def _side_stream(device: str) -> Any:
    """One for good, since cuBLAS never frees a stream's workspace."""
    return torch.cuda.Stream(device)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Collecting an old graph would abort the one that is being recorded."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

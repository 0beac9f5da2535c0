"""The one training loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter

import torch
from torch import Tensor, nn

from zsre_bench.data.examples import Subset
from zsre_bench.engine.allocator import release_freed_memory
from zsre_bench.engine.checkpoint import Checkpoint, Position, TrainingLog, weights_of
from zsre_bench.engine.device import Device
from zsre_bench.engine.schedule import Schedule
from zsre_bench.errors import UserError
from zsre_bench.hashing import digest

_STEPS_BETWEEN_READS = 50  # reading the loss stalls a GPU, so it is done seldom


@dataclass(frozen=True)
class Objective:
    """A stage as the engine sees it. `rows`, if a function, is called when the stage starts."""

    schedule: Schedule
    parameters: Sequence[nn.Parameter]
    rows: Subset | Callable[[], Subset]
    loss: Callable[[Subset], Tensor]


def train(
    model: nn.Module,
    objectives: Sequence[Objective],
    device: Device,
    seed: int,
    *,
    dev_score: Callable[[], float] | None = None,
    after_epoch: Callable[[], float] | None = None,
    checkpoint: Checkpoint | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> TrainingLog:
    """Train stage after stage, and leave the chosen epoch's weights in `model`.

    `after_epoch` is a diagnostic: its values are logged, and decide nothing.
    """
    position = (checkpoint and checkpoint.resume(model)) or Position()
    log = position.log
    total_epochs = sum(objective.schedule.epochs for objective in objectives)
    for stage in range(position.stage, len(objectives)):
        objective = objectives[stage]
        schedule = objective.schedule
        is_last = stage == len(objectives) - 1
        choosing = is_last and schedule.choose_epoch and schedule.epochs > 1
        clock = perf_counter()
        device.seed(_mixed(seed, stage))
        learner = _Learner(objective, position, device)

        for epoch in range(position.epoch, schedule.epochs):
            device.seed(_mixed(seed, stage, epoch))
            model.train()
            for share in learner.steps():
                progress((len(log.losses) + share) / total_epochs)
                if checkpoint and checkpoint.is_due and share < 1:
                    log.seconds += perf_counter() - clock
                    checkpoint.save(model, position, learner.state())
                    clock = perf_counter()
            model.eval().zero_grad()
            release_freed_memory()
            if choosing and dev_score:
                log.dev_scores.append(dev_score())
                if log.chosen_epoch == epoch + 1:
                    position.best = {k: w.clone() for k, w in weights_of(model).items()}
            log.seconds += perf_counter() - clock
            if is_last and after_epoch:
                log.diagnostics.append(after_epoch())
            position.finish_epoch()
            if checkpoint and checkpoint.is_due:
                # AdamW's moments are twice the model's size, and of no use once the stage is over.
                state = learner.state() if position.epoch < schedule.epochs else {}
                checkpoint.save(model, position, state)
            clock = perf_counter()
        position.finish_stage()
        del learner

    model.load_state_dict(position.best, strict=False)
    model.eval()
    return log


class _Learner:
    """One stage's optimiser, going on from `position`."""

    def __init__(self, objective: Objective, position: Position, device: Device) -> None:
        self._objective, self._position, self._device = objective, position, device
        rows = objective.rows
        if callable(rows):  # they may depend on the weights, so a checkpoint must keep them
            rows = position.rows = rows() if position.rows is None else position.rows
        self._rows = rows
        self._optimizer = objective.schedule.optimizer(objective.parameters)
        self._scaler = torch.amp.GradScaler(device.kind, enabled=device.precision == "fp16")
        self._unread: list[Tensor] = []
        saved, position.learner = position.learner, {}
        self._random = saved.pop("random", None)
        if saved:
            moments = {int(number): state for number, state in saved.items()}
            self._optimizer.load_state_dict({**self._optimizer.state_dict(), "state": moments})
            self._scaler.load_state_dict(position.loss_scale)

    def steps(self) -> Iterator[float]:
        """Take the epoch's remaining steps on random batches, and yield the share that is done."""
        schedule, position, rows = self._objective.schedule, self._position, self._rows
        size = schedule.batch_size * schedule.accumulate
        steps = torch.randperm(len(rows)).split(size) if rows else ()
        if done := len(position.losses):
            self._device.set_random_state(self._random or {})
        for step, indices in enumerate(steps[done:], done):
            for group in self._optimizer.param_groups:
                overall = position.epoch * len(steps) + step
                group["lr"] = schedule.rate(group["peak"], overall, schedule.epochs * len(steps))
            self._step([rows.take(batch.tolist()) for batch in indices.split(schedule.batch_size)])
            if len(self._unread) == _STEPS_BETWEEN_READS or step + 1 == len(steps):
                self._read_losses()
            yield (step + 1) / len(steps)

    def state(self) -> dict[str, dict[str, Tensor]]:
        """Bring the position up to date, and give the tensors that resuming needs besides."""
        self._read_losses()
        self._position.loss_scale = self._scaler.state_dict()
        moments = self._optimizer.state_dict()["state"]
        return {"random": self._device.random_state(), **{str(n): m for n, m in moments.items()}}

    def _step(self, batches: Sequence[Subset]) -> None:
        losses = []
        for batch in batches:
            loss = self._objective.loss(batch) / len(batches)
            self._scaler.scale(loss).backward()
            losses.append(loss.detach())
        if limit := self._objective.schedule.clip_norm:
            self._scaler.unscale_(self._optimizer)
            nn.utils.clip_grad_norm_(self._objective.parameters, limit)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._optimizer.zero_grad()
        self._unread.append(sum(losses[1:], losses[0]))

    def _read_losses(self) -> None:
        position = self._position
        losses = torch.stack(self._unread).tolist() if self._unread else []
        self._unread = []
        position.losses += losses
        if not all(map(math.isfinite, losses)):
            raise UserError(
                f"The loss was NaN or infinite by step {len(position.losses)} of epoch "
                f"{position.epoch + 1}. Try a lower learning rate, or --precision fp32."
            )


def _mixed(*values: int) -> int:
    return int(digest(*values), 16)

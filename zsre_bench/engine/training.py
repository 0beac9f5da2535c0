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
from zsre_bench.errors import UserError
from zsre_bench.hashing import digest

_STEPS_BETWEEN_CHECKS = 50  # reading the loss stalls a GPU, so it is done seldom


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """AdamW's settings for one stage of training.

    `warmup` is a share of the steps if it is below 1, and else a count of steps. `decay` then
    lowers the rate linearly to zero. With `choose_epoch`, the last stage keeps its best epoch
    on the dev relations.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    warmup: float = 0.1
    decay: bool = True
    weight_decay: float = 0.01
    choose_epoch: bool = True

    def __post_init__(self) -> None:
        if self.batch_size < 1 or min(self.epochs, self.learning_rate, self.warmup) < 0:
            raise UserError(
                "batch_size must be at least 1; epochs, learning_rate and warmup at least 0."
            )

    def rate(self, step: int, steps: int) -> float:
        """The learning rate of a step, counted from 0. No step is wasted at a rate of zero."""
        warm = math.ceil(self.warmup * steps if self.warmup < 1 else self.warmup)
        if step < warm:
            return self.learning_rate * (step + 1) / warm
        return self.learning_rate * ((steps - step) / (steps - warm) if self.decay else 1)


@dataclass(frozen=True)
class Objective:
    """A stage as the engine sees it. `rows` is called when the stage starts."""

    schedule: Schedule
    parameters: Sequence[nn.Parameter]
    rows: Callable[[], Subset]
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
        _seed(seed, stage)
        rows = objective.rows()
        optimizer = torch.optim.AdamW(
            objective.parameters, weight_decay=schedule.weight_decay, fused=True
        )
        scaler = torch.amp.GradScaler(device.kind, enabled=device.precision == "fp16")
        position.restore(optimizer, scaler)

        for epoch in range(position.epoch, schedule.epochs):
            _seed(seed, stage, epoch)  # an epoch then needs no random state from the one before
            model.train()
            for share in _run_epoch(objective, rows, epoch, optimizer, scaler, device):
                progress((log.epochs + share) / total_epochs)
            model.eval().zero_grad()
            release_freed_memory()
            log.epochs += 1
            if choosing and dev_score:
                log.dev_scores.append(dev_score())
                if log.chosen_epoch == epoch + 1:
                    position.best = {k: w.clone() for k, w in weights_of(model).items()}
            log.seconds += perf_counter() - clock
            if is_last and after_epoch:
                log.diagnostics.append(after_epoch())
            position.epoch = epoch + 1
            if position.epoch == schedule.epochs:
                optimizer.state.clear()  # twice the model's size, and no longer worth saving
            if checkpoint:
                checkpoint.offer(model, position, optimizer, scaler)
            clock = perf_counter()
        position.stage, position.epoch = stage + 1, 0

    model.load_state_dict(position.best, strict=False)
    model.eval()
    return log


def _run_epoch(
    objective: Objective,
    rows: Subset,
    epoch: int,
    optimizer: torch.optim.Optimizer,
    scaler: torch.amp.GradScaler,
    device: Device,
) -> Iterator[float]:
    """Take one step for each random batch, and yield the share that is done."""
    schedule = objective.schedule
    batches = torch.randperm(len(rows)).split(schedule.batch_size) if rows else ()
    total = torch.zeros((), device=device.name)
    for step, indices in enumerate(batches):
        rate = schedule.rate(epoch * len(batches) + step, schedule.epochs * len(batches))
        optimizer.param_groups[0]["lr"] = rate
        loss = objective.loss(rows.take(indices.tolist()))
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()

        total += loss.detach()
        done = step + 1
        if (done % _STEPS_BETWEEN_CHECKS == 0 or done == len(batches)) and not total.isfinite():
            raise UserError(
                f"The loss was NaN or infinite by step {done} of epoch {epoch + 1}. "
                "Try a lower learning rate, or --precision fp32."
            )
        yield done / len(batches)


def _seed(*values: int) -> None:
    torch.manual_seed(int(digest(*values), 16))

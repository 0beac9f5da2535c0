"""Saving weights, and resuming training from the last finished epoch."""

import json
import logging
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from zsre_bench.atomic import replacing


@dataclass
class TrainingLog:
    """`epochs` counts those of all stages; the lists have an entry for each of the last stage."""

    seconds: float = 0.0
    epochs: int = 0
    dev_scores: list[float] = field(default_factory=list)
    diagnostics: list[float] = field(default_factory=list)

    @property
    def chosen_epoch(self) -> int | None:
        """The first best epoch on the dev relations, counted from 1, if there was a choice."""
        return self.dev_scores.index(max(self.dev_scores)) + 1 if self.dev_scores else None


@dataclass
class Position:
    """How far training has come. `epoch` is the next one of `stage`."""

    stage: int = 0
    epoch: int = 0
    log: TrainingLog = field(default_factory=TrainingLog)
    best: dict[str, Tensor] = field(default_factory=dict)
    moments: dict[int, dict[str, Tensor]] = field(default_factory=dict)
    loss_scale: dict[str, Any] = field(default_factory=dict)

    def restore(self, optimizer: torch.optim.Optimizer, scaler: torch.amp.GradScaler) -> None:
        """Hand over what a checkpoint held for the stage that was under way."""
        if self.moments:
            optimizer.load_state_dict({**optimizer.state_dict(), "state": self.moments})
            scaler.load_state_dict(self.loss_scale)
            self.moments = {}


class Checkpoint:
    """One cell's training state, written after an epoch once `after` seconds are at stake."""

    def __init__(self, path: Path, after: float) -> None:
        self._path = path
        self._after = after
        self._saved_at = monotonic()

    def offer(
        self,
        model: nn.Module,
        position: Position,
        optimizer: torch.optim.Optimizer,
        scaler: torch.amp.GradScaler,
    ) -> None:
        if monotonic() - self._saved_at < self._after:
            return
        sections = {"model": weights_of(model), "best": position.best}
        sections |= {str(n): moments for n, moments in optimizer.state_dict()["state"].items()}
        tensors = {f"{s}/{k}": v for s, section in sections.items() for k, v in section.items()}
        state = [position.stage, position.epoch, asdict(position.log), scaler.state_dict()]
        try:
            save_tensors(tensors, self._path, {"state": json.dumps(state)})
        except OSError as error:  # the record is far smaller, and may still fit
            logging.getLogger(__name__).warning("Going on without a checkpoint. %s", error)
        self._saved_at = monotonic()

    def resume(self, model: nn.Module) -> Position | None:
        """Load the saved weights. Without a readable checkpoint, training starts over."""
        sections: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(self._path, "pt") as file:
                stage, epoch, log, loss_scale = json.loads(file.metadata()["state"])
                for key in file.keys():  # noqa: SIM118
                    section, _, name = key.partition("/")
                    sections.setdefault(section, {})[name] = file.get_tensor(key).clone()
        except (FileNotFoundError, SafetensorError):
            return None
        model.load_state_dict(sections.pop("model", {}), strict=False)
        best = sections.pop("best", {})
        moments = {int(number): state for number, state in sections.items()}
        return Position(stage, epoch, TrainingLog(**log), best, moments, loss_scale)


def weights_of(model: nn.Module) -> dict[str, Tensor]:
    """The state dict, with a tensor that several parts share listed once."""
    distinct = {name for name, _ in chain(model.named_parameters(), model.named_buffers())}
    return {name: tensor for name, tensor in model.state_dict().items() if name in distinct}


def save_tensors(
    tensors: dict[str, Tensor], path: Path, metadata: dict[str, str] | None = None
) -> None:
    with replacing(path) as scratch:
        try:
            save_file({name: t.contiguous() for name, t in tensors.items()}, scratch, metadata)
        except SafetensorError as error:
            raise OSError(f"Could not write {path}: {error}") from error

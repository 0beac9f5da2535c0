"""Saving weights, and resuming training from the step at which it was saved."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from zsre_bench.atomic import replacing
from zsre_bench.data.examples import Subset

Sections = Mapping[str, Mapping[str, Tensor]]

_WORK_PER_WRITE = 30  # so that a large model on a slow disk spends 3% of its time on checkpoints


@dataclass
class TrainingLog:
    """`losses` has each step of each finished epoch; the other lists cover the last stage."""

    seconds: float = 0.0
    losses: list[list[float]] = field(default_factory=list)
    dev_scores: list[float] = field(default_factory=list)
    diagnostics: list[float] = field(default_factory=list)

    @property
    def chosen_epoch(self) -> int | None:
        """The first best epoch on the dev relations, counted from 1, if there was a choice."""
        return self.dev_scores.index(max(self.dev_scores)) + 1 if self.dev_scores else None


class Position(BaseModel):
    """How far training has come. `losses` has the steps taken so far in `epoch` of `stage`."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    stage: int = 0
    epoch: int = 0
    losses: list[float] = Field(default_factory=list)
    log: TrainingLog = Field(default_factory=TrainingLog)
    rows: Subset | None = None
    loss_scale: dict[str, Any] = Field(default_factory=dict)
    best: dict[str, Any] = Field(default_factory=dict, exclude=True)
    learner: dict[str, Any] = Field(default_factory=dict, exclude=True)

    def finish_epoch(self) -> None:
        self.log.losses.append(self.losses)
        self.epoch, self.losses = self.epoch + 1, []

    def finish_stage(self) -> None:
        self.stage, self.epoch, self.rows = self.stage + 1, 0, None


class Checkpoint:
    """One cell's training state, which is due once `after` seconds of work are at stake."""

    def __init__(self, path: Path, after: float) -> None:
        self._path = path
        self._after = after
        self._due = monotonic() + after

    def beside(self, name: str) -> "Checkpoint":
        """For another model of the same cell."""
        return Checkpoint(self._path.with_stem(name), self._after)

    @property
    def is_due(self) -> bool:
        return monotonic() >= self._due

    def save(self, model: nn.Module, position: Position, learner: Sections) -> None:
        start = monotonic()
        # As a tensor, since a stage's own rows could outgrow the file's header.
        text = torch.frombuffer(bytearray(position.model_dump_json(), "utf-8"), dtype=torch.uint8)
        own = {"position": {"json": text}, "model": weights_of(model), "best": position.best}
        try:
            save_sections({**own, **learner}, self._path)
        except OSError as error:  # the record is far smaller, and may still fit
            logging.getLogger(__name__).warning("Going on without a checkpoint. %s", error)
        wait = self._after and max(self._after, _WORK_PER_WRITE * (monotonic() - start))
        self._due = monotonic() + wait

    def resume(self, model: nn.Module) -> Position | None:
        """Load the saved weights. Without a readable checkpoint, training starts over."""
        sections = load_sections(self._path)
        try:
            text = sections.pop("position")["json"].numpy().tobytes()
            position = Position.model_validate_json(text)
        except (KeyError, ValidationError):
            return None
        model.load_state_dict(sections.pop("model", {}), strict=False)
        position.best = sections.pop("best", {})
        position.learner = sections
        return position


def weights_of(model: nn.Module) -> dict[str, Tensor]:
    """The state dict, with a tensor that several parts share listed once."""
    distinct = {name for name, _ in chain(model.named_parameters(), model.named_buffers())}
    return {name: tensor for name, tensor in model.state_dict().items() if name in distinct}


def save_tensors(tensors: Mapping[str, Tensor], path: Path) -> None:
    with replacing(path) as scratch:
        try:
            save_file({name: t.contiguous() for name, t in tensors.items()}, scratch)
        except SafetensorError as error:
            raise OSError(f"Could not write {path}: {error}") from error


def save_sections(sections: Sections, path: Path) -> None:
    save_tensors({f"{s}/{k}": t for s, each in sections.items() for k, t in each.items()}, path)


def load_sections(path: Path) -> dict[str, dict[str, Tensor]]:
    """Nothing, if the file is gone or damaged."""
    sections: dict[str, dict[str, Tensor]] = {}
    try:
        for key, tensor in load_file(path).items():
            section, _, name = key.partition("/")
            sections.setdefault(section, {})[name] = tensor.clone()  # free of the mapped file
    except (OSError, SafetensorError):
        return {}
    return sections

"""The weights behind recent records, so that tracks and timings need no training.

Each model is one file, which may be deleted at any time.
"""

import logging
import os
from contextlib import suppress
from pathlib import Path

from torch import Tensor

from zsre_bench.cells.cell import Cell
from zsre_bench.cells.steps import build
from zsre_bench.engine.checkpoint import load_sections, save_sections, weights_of
from zsre_bench.engine.device import Device
from zsre_bench.engine.shortcuts import relative_gap
from zsre_bench.errors import UserError
from zsre_bench.hashing import digest
from zsre_bench.locations import cache_dir
from zsre_bench.methods.independence import TOLERANCE
from zsre_bench.methods.stack import Stack
from zsre_bench.methods.teacher_files import appoint_teachers
from zsre_bench.records.schema import Record

_LIMIT_VARIABLE, _DEFAULT_GB = "ZSRE_BENCH_MODEL_CACHE_GB", "10"
_log = logging.getLogger(__name__)


def limit_bytes() -> int:
    text = os.environ.get(_LIMIT_VARIABLE) or _DEFAULT_GB
    with suppress(ValueError, OverflowError):
        if float(text) >= 0:
            return int(float(text) * 10**9)
    raise UserError(f"{_LIMIT_VARIABLE} is a number of gigabytes, such as 10, and not '{text}'.")


def keep(stack: Stack, cell: Cell, record: Record) -> None:
    """Make room by dropping the models that were used least recently."""
    weights, path = weights_of(stack), _path(record)
    room = limit_bytes() - sum(tensor.nbytes for tensor in weights.values())
    try:
        _shrink(path.parent, room if room > 0 else limit_bytes())
        if room > 0 and _learns(stack):
            save_sections({"model": weights, "proof": {"scores": _proof(stack, cell)}}, path)
            _shrink(path.parent, limit_bytes())  # other runs write here too
    except OSError as error:
        _log.warning("The model is not kept, so a later track would train it again. %s", error)


def is_kept(record: Record) -> bool:
    return _path(record).is_file()


def recall(cell: Cell, record: Record, device: Device) -> Stack | None:
    """The model that made the record, if it was kept and scores as it did then."""
    if not (saved := load_sections(path := _path(record))):
        return None
    stack = build(cell, device)
    with suppress(KeyError, RuntimeError, UserError):
        stack.load_state_dict(saved.get("model", {}), strict=False)
        if relative_gap(_proof(stack, cell), saved["proof"]["scores"]) <= TOLERANCE:
            with suppress(OSError):
                os.utime(path)
            return stack
    note = "The kept model of '%s' scores differently now, and is not used. See `zsre-bench check`."
    _log.warning(note, record.method)
    return None


def recall_for_timing(cell: Cell, record: Record, device: Device) -> Stack:
    """Speed does not depend on the weights' values, so an untrained model will do."""
    if stack := recall(cell, record, device):
        return stack
    stack = build(cell, device)
    appoint_teachers(stack)
    stack.after_training(cell.training_rows)  # it may fill a memory that scoring goes through
    return stack


def _learns(stack: Stack) -> bool:
    return stack.has("training_stages") or stack.has("after_training")


def _proof(stack: Stack, cell: Cell) -> Tensor:
    """Scores that show damaged weights, and whatever a plugin learns outside its tensors."""
    rows = cell.training_rows.take(range(2))
    with stack.in_float32():
        return stack.scorer(rows.relations + cell.task.test.relations[:2])(rows.examples)


def _path(record: Record) -> Path:
    """One key can give other weights on other hardware, and the predictions tell those apart."""
    name = f"{record.key}-{digest(record.predictions.predicted)}.safetensors"
    return cache_dir() / "models" / name


def _shrink(folder: Path, size: int) -> None:
    files = []
    for path in folder.glob("*"):
        with suppress(FileNotFoundError):
            files.append((path.stat(), path))
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        if (size := size - status.st_size) < 0:
            path.unlink(missing_ok=True)

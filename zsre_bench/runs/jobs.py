"""Running a cell safely: once among all runs that share a folder, and with failures contained."""

import gc
import shutil
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from filelock import FileLock, Timeout

from zsre_bench.engine.allocator import release_freed_memory
from zsre_bench.engine.device import pick_device
from zsre_bench.methods.loading import describe_failure
from zsre_bench.records.schema import Record
from zsre_bench.records.store import Store
from zsre_bench.report.rows import row_identity
from zsre_bench.runs.cell import Cell, run_cell
from zsre_bench.runs.provenance import describe_data


@dataclass(frozen=True)
class Failure:
    cause: str


@dataclass(frozen=True)
class Busy:
    """Another run has the cell in hand."""


Outcome = Record | Failure


def attempt(
    cell: Cell,
    store: Store,
    device: str,
    *,
    wait: bool = True,
    progress: Callable[[float], None] = lambda share: None,
) -> Outcome | Busy:
    work = store.work / cell.key
    try:
        store.work.mkdir(parents=True, exist_ok=True)
        # The system frees the lock when its process dies, so `kill -9` leaves none behind.
        with FileLock(work.with_suffix(".lock"), blocking=wait):
            record = store.find(cell.key)
            if not (record and cell.is_answered_by(record)):
                here, state = pick_device(device, cell.precision), work / "state.safetensors"
                with here.current():
                    fresh = run_cell(cell, here, checkpoint=state, progress=progress)
                record = record.with_tracks_of(fresh) if record else fresh
            record = _adopt(record, cell)
            store.save(record)
            shutil.rmtree(work, ignore_errors=True)
            return record
    except Timeout:
        return Busy()
    except Exception as error:
        plugins = [part.plugin for part in cell.entrant.recipe.parts]
        return Failure(describe_failure(error, plugins))
    finally:
        gc.collect()  # a method's parts refer to one another, and hold a whole model
        release_freed_memory()


def finished(cells: Iterable[Cell], store: Store) -> list[tuple[Cell, Record | None]]:
    """Each cell with the record that it would reuse. Nothing is written."""
    by_key: dict[str, Record] = {}
    shown: dict[Hashable, Record] = {}
    for record in sorted(store.records(), key=lambda record: record.created):
        by_key[record.key] = by_key.get(record.key, record).with_tracks_of(record)
        shown[_place(record)] = record

    def reused(cell: Cell) -> Record | None:
        if not ((found := by_key.get(cell.key)) and cell.is_answered_by(found)):
            return None
        newest = shown.get(_place(_adopt(found, cell)))
        if newest and newest.key == cell.key:
            return _adopt(newest.with_tracks_of(found), cell)
        # An edit was undone, and this result takes its row back.
        return _adopt(found, cell).model_copy(update={"created": datetime.now(UTC)})

    return [(cell, reused(cell)) for cell in cells]


def _place(r: Record) -> Hashable:
    return (row_identity(r), r.split, r.seed, r.data.train_rows_held_back > 0)


def _adopt(record: Record, cell: Cell) -> Record:
    """Names are no part of a key, so a result that was made under others gets this cell's."""
    measured = {"dataset_rows", "train_rows", "test_rows_shortened"}
    counted = record.data.model_dump(include=measured)
    tracks = dict(sorted((record.tracks | cell.barred_tracks).items()))
    changes = {
        "suite": cell.suite.name,
        "dataset": cell.task.dataset,
        "method": cell.entrant.name,
        "command": cell.command(tracks),
        "tracks": tracks,
        "data": describe_data(cell.task, cell.suite).model_copy(update=counted),
    }
    return record.model_copy(update=changes)

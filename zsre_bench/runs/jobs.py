"""Running a cell safely: once among all runs that share a folder, and with failures contained."""

import gc
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from filelock import FileLock, Timeout

from zsre_bench.engine.cpu_kernels import keep_freed_memory
from zsre_bench.engine.device import pick_device
from zsre_bench.errors import UserError
from zsre_bench.methods.loading import describe_failure
from zsre_bench.records.schema import Record
from zsre_bench.records.store import Store
from zsre_bench.runs.cell import Cell, run_cell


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
            if found := store.find(cell.key):
                return adopt(found, cell, store)
            keep_freed_memory()
            here = pick_device(device, cell.precision)
            record = run_cell(cell, here, checkpoint=work / "state.safetensors", progress=progress)
            store.save(record)
            shutil.rmtree(work, ignore_errors=True)
            return record
    except Timeout:
        return Busy()
    except UserError as error:
        return Failure(str(error))
    except Exception as error:
        plugins = [part.plugin for part in cell.entrant.recipe.parts]
        return Failure(describe_failure(error, plugins))
    finally:
        gc.collect()  # a method's parts refer to one another, and hold a whole model


def finished(cells: Iterable[Cell], store: Store) -> Iterator[tuple[Cell, Record | None]]:
    """Each cell with a record of its key, if there is one; best, one under its own names."""
    records: dict[object, Record] = {}
    for r in store.records():
        records[r.key] = records[r.key, r.suite, r.dataset, r.method] = r
    for cell in cells:
        exact = records.get((cell.key, cell.suite.name, cell.task.dataset, cell.entrant.name))
        yield cell, exact or records.get(cell.key)


def adopt(record: Record, cell: Cell, store: Store) -> Record:
    """Names are no part of a key, so a result that was made under other names is filed again."""
    names = {"suite": cell.suite.name, "dataset": cell.task.dataset, "method": cell.entrant.name}
    if any(getattr(record, field) != name for field, name in names.items()):
        data = record.data.model_copy(update={"splits_expected": cell.suite.splits})
        changes = {"command": cell.command, "created": datetime.now(UTC), "data": data}
        record = record.model_copy(update=names | changes)
        store.save(record)
    return record

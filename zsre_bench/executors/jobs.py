"""Running a cell safely: once among all runs that share a folder, and with failures contained."""

import gc
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from filelock import FileLock, Timeout

from zsre_bench.cells import model_cache, steps
from zsre_bench.cells.cell import Cell
from zsre_bench.cells.pace import Outlook, Pace
from zsre_bench.cells.sharing import DeviceUse
from zsre_bench.engine.allocator import release_freed_memory
from zsre_bench.engine.device import Device, pick_device
from zsre_bench.methods.loading import describe_failure
from zsre_bench.records.schema import Record
from zsre_bench.records.store import Store


@dataclass(frozen=True)
class Failure:
    cause: str


@dataclass(frozen=True)
class Busy:
    """Another run has the cell in hand."""


Outcome = Record | Failure


@dataclass(frozen=True)
class Job:
    """A cell whose record lacks something. With `force`, nothing that it has is reused."""

    cell: Cell
    store: Store
    force: bool = False

    def attempt(
        self,
        device: str,
        *,
        wait: bool = True,
        progress: Callable[[Outlook], None] = lambda outlook: None,
    ) -> Outcome | Busy:
        try:
            here = pick_device(device, self.cell.precision)
            with self.locked(wait=wait), occupying(here) as use:
                return self._complete(here, use, Pace(progress))
        except Timeout:
            return Busy()
        except Exception as error:
            plugins = [part.plugin for part in self.cell.entrant.recipe.parts]
            return Failure(describe_failure(error, plugins))
        finally:
            free_models()

    def locked(self, *, wait: bool = True) -> FileLock:
        """The system frees the lock when its process dies, so `kill -9` leaves none behind."""
        self.store.work.mkdir(parents=True, exist_ok=True)
        return FileLock(self.store.work / f"{self.cell.key}.lock", blocking=wait)

    def save(self, record: Record) -> Record:
        record = self.cell.adopt(record)
        self.store.save(record)
        return record

    def _complete(self, device: Device, use: DeviceUse, pace: Pace) -> Record:
        """Take each step that the record lacks, and save after each."""
        cell, stack = self.cell, None
        checkpoint = self.store.work / cell.key / "state.safetensors"
        record = earlier = self.store.find(cell.key)
        if self.force:
            shutil.rmtree(checkpoint.parent, ignore_errors=True)
        if record is None or self.force:
            record, stack = steps.first_run(cell, device, use, checkpoint, pace)
            record = self.save(_replacing(earlier, record) if earlier else record)
            model_cache.keep(stack, cell, record)

        if names := list(cell.exams if self.force else cell.exams_missing_from(record)):
            if not (stack := stack or model_cache.recall(cell, record, device)):
                stack, _ = steps.fit_cell(cell, device, checkpoint, pace)
                model_cache.keep(stack, cell, record)
            if record is earlier:  # or the first run's forecast included the tracks
                steps.forecast(cell, stack, cell.rows_to_score(record), pace)
            for name in (name for name in names if not cell.exams[name].obstacle):
                result = steps.evaluate_track(cell, stack, name)
                record = self.save(record.with_results({name: result}))

        if not cell.is_timed_in(record, [device.hardware()]):
            stack = stack or model_cache.recall_for_timing(cell, record, device)
            record = record.with_results(timings=tuple(steps.time_cells([(cell, stack)], use)))
        record = self.save(record)
        shutil.rmtree(checkpoint.parent, ignore_errors=True)
        return record


@contextmanager
def occupying(device: Device) -> Iterator[DeviceUse]:
    """Work on a device, where other cells can notice it, and leave no random state changed."""
    with device.current(), device.keeping_random_state(), DeviceUse(device) as use:
        yield use


def free_models() -> None:
    gc.collect()  # a method's parts refer to one another, and hold a whole model
    release_freed_memory()


def _replacing(earlier: Record, fresh: Record) -> Record:
    record = fresh.joined(earlier)
    if lost := ", ".join(earlier.tracks_taken.keys() - record.tracks.keys()):
        note = "'%s' now predicts differently, so its earlier tracks no longer count: %s."
        logging.getLogger(__name__).warning(note, fresh.method, lost)
    return record

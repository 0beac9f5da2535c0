"""Carrying out a grid while telling the user how it goes."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from rich.console import Console
from typer import Exit

from zsre_bench.cli.console import complain, waiting
from zsre_bench.cli.progress import GridProgress
from zsre_bench.engine.device import pick_device
from zsre_bench.records.schema import Record
from zsre_bench.records.store import Store
from zsre_bench.report.board import write_board
from zsre_bench.runs.grid import Request, parse_shard, plan
from zsre_bench.runs.jobs import finished
from zsre_bench.runs.settings import Settings
from zsre_bench.runs.slurm import job_device, run_on_slurm
from zsre_bench.runs.workers import run_in_workers


class Session:
    def __init__(
        self,
        request: Request,
        out: Path,
        devices: Sequence[str],
        console: Console,
        *,
        shard: str = "1/1",
        slurm: bool = False,
        dry: bool = False,
    ) -> None:
        share = parse_shard(shard)
        self._cluster = Settings.of(request.settings).slurm if slurm else None
        if self._cluster:
            self._devices = [job_device(self._cluster, request.precision)]
        else:
            self._devices = [pick_device(name, request.precision) for name in devices]
        with waiting("Reading data and fetching models"):
            self.grid = plan(request, device=self._devices[0], dry=dry)
        self._console = console
        self._store = Store(out)
        self._failed = 0

        where = " ".join(device.name for device in self._devices) + " through SLURM" * slurm
        precision = self.grid.device.precision
        console.print(f"Suite {self.grid.suite.name}, device {where}, precision {precision}")
        self._cells = finished(self.grid.cells[share], self._store)
        self._to_do = [cell for cell, found in self._cells if not found]
        console.print(f"{len(self._cells)} cells, {len(self._cells) - len(self._to_do)} done")
        if calls := sum(cell.llm_calls for cell in self._to_do):
            console.print(
                f"Up to {calls:,} calls to an LLM; cached replies are not asked for again"
            )

    def list_cells(self) -> None:
        for cell, found in self._cells:
            self._console.print(f"{'done' if found else 'to do':6}{cell}")

    def carry_out(self) -> list[Record]:
        """The records of the cells that were done already or succeed now."""
        store = self._store
        store.work.mkdir(parents=True, exist_ok=True)
        records = [found for _, found in self._cells if found]
        for record in records:
            store.save(record)
        try:
            with GridProgress(len(self._to_do), self._console) as progress:
                if self._cluster:
                    outcomes = run_on_slurm(self._to_do, store, self.grid.device, self._cluster)
                else:
                    names = [device.name for device in self._devices]
                    outcomes = run_in_workers(self._to_do, store, names, progress.advance)
                with closing(outcomes):
                    for cell, outcome in outcomes:
                        progress.finish(cell, outcome)
                        records += [outcome] if isinstance(outcome, Record) else []
        except KeyboardInterrupt:
            complain("Stopped. Finished cells are kept, and the same command resumes.")
            raise
        finally:
            write_board(store)
        self._failed = len(self._cells) - len(records)
        return records

    def exit_if_incomplete(self) -> None:
        if self._failed:
            complain(f"{self._failed} of {len(self._cells)} cells failed. Run again to retry them.")
        if self._failed or self.grid.broken:
            raise Exit(1)

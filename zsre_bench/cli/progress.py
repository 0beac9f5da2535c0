"""Showing how far work has come: a live bar on a terminal, and now and then a line in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from time import monotonic
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from zsre_bench.cli.console import complain, err
from zsre_bench.report.formatting import duration
from zsre_bench.runs.cell import Cell
from zsre_bench.runs.jobs import Failure, Outcome

FIRST_LINE_SECONDS = 5
_LINE_SECONDS = 30


class _Lines:
    """For a pipe or a file, where a bar cannot show and a silent hour looks like a hang."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._due: dict[str, float] = {}

    def offer(self, work: str, trained: float) -> None:
        due = self._due.setdefault(work, monotonic() + FIRST_LINE_SECONDS)
        if monotonic() >= due and not self._console.is_terminal:
            self._console.print(f"  {work}: {trained:.0%} trained")
            self._due[work] = monotonic() + _LINE_SECONDS


@contextmanager
def training_progress(work: str) -> Iterator[Callable[[float], None]]:
    """A function to call with the share of one training that is done."""
    lines = _Lines(err)
    bar = Progress(console=err, transient=True, disable=not err.is_terminal)
    task = bar.add_task("Training", total=1)

    def advance(trained: float) -> None:
        bar.update(task, completed=trained)
        lines.offer(work, trained)

    with bar if err.is_terminal else nullcontext():
        yield advance


class GridProgress:
    """Also prints a line for each finished cell."""

    def __init__(self, total: int, console: Console) -> None:
        self._total = total
        self._console = console
        self._lines = _Lines(console)
        self._done = 0
        self._under_way: dict[str, float] = {}
        self._start = monotonic()
        columns = (BarColumn(20), TextColumn("{task.description}", markup=False))
        self._bar = Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        )
        self._task = self._bar.add_task("starting", total=total)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def advance(self, cell: Cell, trained: float) -> None:
        self._under_way[cell.key] = 0.8 * trained  # evaluation is about a fifth of a cell
        self._bar.update(self._task, completed=self._cells, description=f"{self._left}: {cell}")
        self._lines.offer(str(cell), trained)

    def finish(self, cell: Cell, outcome: Outcome) -> None:
        self._under_way.pop(cell.key, None)
        self._done += 1
        line = f"[{self._done}/{self._total}] {cell}"
        if isinstance(outcome, Failure):
            complain(f"{line} failed: {outcome.cause}")
        else:
            shortened = outcome.data.test_rows_shortened
            note = f", {shortened} long test rows shortened" if shortened else ""
            self._console.print(f"{line}: F1 {outcome.scores.f1:.2f}{note} ({self._left})")

    @property
    def _cells(self) -> float:
        return self._done + sum(self._under_way.values())

    @property
    def _left(self) -> str:
        pace = (monotonic() - self._start) / self._cells
        return f"{duration(pace * (self._total - self._cells))} left"

"""Carrying out a session while telling the user how it goes."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from typer import Exit

from zsre_bench.cells.workload import Workload, workload
from zsre_bench.cli.console import complain, waiting
from zsre_bench.cli.progress import GridProgress
from zsre_bench.runs.grid import Request
from zsre_bench.runs.session import Results, Session


def open_session(
    request: Request, out: Path, devices: Sequence[str], console: Console, **options: Any
) -> Session:
    with waiting("Reading data and fetching models"):
        session = Session(request, out, devices, **options)
    grid, statuses = session.grid, session.statuses
    workers = Counter(device.name for device in session.devices)
    where = " ".join(name + f" ({n} workers)" * (n > 1) for name, n in workers.items())
    where += " through SLURM" * (not session.hardware)
    console.print(f"Suite {grid.suite.name}, device {where}, precision {grid.device.precision}")
    console.print(f"{len(statuses)} cells, {sum(status.scored for status in statuses)} done")
    return session


def announce_work(session: Session, console: Console) -> None:
    work = workload((status.cell, status.record) for status in session.statuses)
    if work.test_rows:
        console.print(f"Ahead: {_training_in(work)}{work.test_rows:,} test rows")
    if untimed := sum(status.scored and not status.timed for status in session.statuses):
        console.print(f"{untimed} to be timed on this hardware, with no training")
    if calls := sum(job.cell.llm_calls for job in session.jobs):
        console.print(f"Up to {calls:,} calls to an LLM; cached replies are not asked for again")


def _training_in(work: Workload) -> str:
    if not work.training_rows:
        return ""
    steps = [f"about {work.steps:,} steps"] if work.steps or not work.uncounted else []
    if work.uncounted:
        steps.append(f"steps of {', '.join(sorted(work.uncounted))} that cannot be counted yet")
    return f"{work.training_rows:,} training rows in {' plus '.join(steps)}, and "


def list_cells(session: Session, console: Console) -> None:
    announce_work(session, console)
    for status in session.statuses:
        console.print(f"{'done' if status.scored else 'to do':6}{status.cell}")
    if session.jobs:
        console.print("The time depends on the hardware. A run estimates it from its first steps.")


def carry_out(session: Session, console: Console) -> Results:
    announce_work(session, console)
    cells = [job.cell for job in session.jobs]
    try:
        with GridProgress(cells, len(session.devices), console) as shown:
            return session.carry_out(isolated=True, progress=shown.advance, finished=shown.finish)
    except KeyboardInterrupt:
        complain("Stopped. Finished cells are kept, and the same command resumes.")
        raise


def exit_if_incomplete(session: Session, results: Results) -> None:
    if failed := len(results.failures):
        complain(
            f"{failed} of {len(session.statuses)} cells failed, for the causes given above. "
            "Once those are mended, the same command runs just these cells."
        )
    if failed or session.grid.broken:
        raise Exit(1)

"""`run`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from zsre_bench.cli import console, options
from zsre_bench.cli.report import print_tables
from zsre_bench.errors import UserError

if TYPE_CHECKING:
    from zsre_bench.records.schema import Record
    from zsre_bench.records.store import Store
    from zsre_bench.runs.grid import Grid, Request
    from zsre_bench.runs.settings import SlurmOptions

_WHERE = "Where to run"


def run(
    methods: Annotated[list[str], Option(help="Such as alignre, ceda+mean or ceda-simcse.")],
    m: Annotated[
        list[int] | None, Option(help="Numbers of unseen relations.", show_default="5 10 15")
    ] = None,
    splits: Annotated[list[int] | None, Option(help="Splits.", show_default="0 1 2 3 4")] = None,
    seeds: Annotated[list[int] | None, Option(help="Training seeds.", show_default="0")] = None,
    datasets: Annotated[list[str] | None, Option(help="Datasets.", show_default="fewrel")] = None,
    suite: options.Suite = None,
    settings: options.Set = None,
    tuning: Annotated[bool, Option("--tuning", help="Use the tuning splits.")] = False,
    plugins: options.Plugins = None,
    data_dir: options.DataDir = None,
    out: options.Out = options.RESULTS,
    dry_run: Annotated[bool, Option("--dry-run", help="List the cells; train none.")] = False,
    device: Annotated[
        list[str] | None,
        Option(
            help="cpu, mps, cuda or cuda:N; several run side by side.",
            show_default="the fastest",
            rich_help_panel=_WHERE,
        ),
    ] = None,
    precision: options.Precision = "auto",
    gpus: Annotated[
        list[int] | None, Option(help="One process for each GPU.", rich_help_panel=_WHERE)
    ] = None,
    shard: Annotated[
        str, Option(metavar="I/N", help="Run one share of the cells.", rich_help_panel=_WHERE)
    ] = "1/1",
    slurm: Annotated[
        bool, Option("--slurm", help="Submit a job array.", rich_help_panel=_WHERE)
    ] = False,
) -> None:
    """Train and score methods, and write their leaderboard. The same command resumes."""
    from zsre_bench.runs.grid import Request

    if sum(map(bool, (device, gpus, slurm))) > 1:
        raise UserError("--device, --gpus and --slurm each say where to run. Give one of them.")
    devices = device or [f"cuda:{number}" for number in gpus or ()] or ["auto"]
    request = Request(
        methods=methods,
        m=m or Request.m,
        splits=splits or (),
        seeds=seeds or Request.seeds,
        datasets=datasets or (),
        suite=suite,
        settings=options.parse_settings(settings),
        tuning=tuning,
        device=devices[0],
        precision=precision,
        data_dir=data_dir,
        plugins=plugins or (),
    )
    _run(request, out, devices, shard, slurm=slurm, dry=dry_run)


def _run(
    request: Request, out: Path, devices: list[str], shard: str, *, slurm: bool, dry: bool
) -> None:
    from zsre_bench.engine.device import pick_device
    from zsre_bench.records.store import Store
    from zsre_bench.report.rows import make_tables
    from zsre_bench.runs.grid import parse_shard, plan
    from zsre_bench.runs.jobs import finished
    from zsre_bench.runs.settings import Settings
    from zsre_bench.runs.slurm import job_device

    share = parse_shard(shard)
    cluster = Settings.of(request.settings).slurm if slurm else None
    chosen = [job_device(cluster, request.precision)] if cluster else []
    chosen = chosen or [pick_device(name, request.precision) for name in devices]
    grid = plan(request, device=chosen[0], dry=dry)
    grid = replace(grid, cells=grid.cells[share])
    names = [device.name for device in chosen]
    where = " ".join(names) + " through SLURM" * slurm
    console.out.print(f"Suite {grid.suite.name}, device {where}, precision {grid.device.precision}")

    store = Store(out)
    if dry:
        states = [
            (cell, "done" if found else "to do") for cell, found in finished(grid.cells, store)
        ]
        for cell, state in states:
            console.out.print(f"{state:6}{cell}")
        done = sum(state == "done" for _, state in states)
        console.out.print(f"{len(states)} cells, {done} done")
        raise Exit(1 if grid.broken else 0)

    records = carry_out(grid, store, names, cluster)
    print_tables(make_tables(records))
    console.out.print(f"\nLeaderboards: {out / 'README.md'}")
    if failed := len(grid.cells) - len(records):
        console.complain(f"{failed} of {len(grid.cells)} cells failed. Run again to retry them.")
    raise Exit(1 if failed or grid.broken else 0)


def carry_out(
    grid: Grid, store: Store, devices: Sequence[str], cluster: SlurmOptions | None = None
) -> list[Record]:
    """The records of the cells that were done already or succeed now."""
    from zsre_bench.cli.progress import GridProgress
    from zsre_bench.records.schema import Record
    from zsre_bench.report.board import write_board
    from zsre_bench.runs.jobs import adopt, finished
    from zsre_bench.runs.slurm import run_on_slurm
    from zsre_bench.runs.workers import run_in_workers

    store.work.mkdir(parents=True, exist_ok=True)
    states = list(finished(grid.cells, store))
    records = [adopt(found, cell, store) for cell, found in states if found]
    cells = [cell for cell, found in states if not found]
    console.out.print(f"{len(states)} cells, {len(records)} done")
    try:
        with GridProgress(len(cells)) as progress:
            if cluster:
                outcomes = run_on_slurm(cells, store, grid.device, cluster)
            else:
                outcomes = run_in_workers(cells, store, devices, progress.advance)
            with closing(outcomes):
                for cell, outcome in outcomes:
                    progress.finish(cell, outcome)
                    records += [outcome] if isinstance(outcome, Record) else []
    except KeyboardInterrupt:
        console.complain("Stopped. Finished cells are kept, and the same command resumes.")
        raise
    finally:
        write_board(store)
    return records

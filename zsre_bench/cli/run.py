"""`run` and `tune`."""

from collections.abc import Sequence
from typing import Annotated

from typer import Exit, Option

from zsre_bench.cli import console, options
from zsre_bench.errors import UserError

Splits = Annotated[list[int] | None, Option(help="Split numbers.", show_default="the suite's")]
Seeds = Annotated[list[int] | None, Option(help="Training seeds.", show_default="0")]
Devices = Annotated[
    list[str] | None,
    Option(help="cpu, mps, cuda or cuda:N; several run side by side.", show_default="the fastest"),
]
Gpus = Annotated[list[int] | None, Option(help="Run side by side, one process for each GPU.")]
Slurm = Annotated[bool, Option("--slurm", help="Submit a job array; see the slurm.* settings.")]


def run(
    methods: Annotated[
        list[str] | None, Option(help="Such as alignre, ceda+mean or ceda-simcse.")
    ] = None,
    ablation: Annotated[list[str] | None, Option(help="Ablations, by name or file.")] = None,
    m: Annotated[
        list[int] | None, Option(help="Numbers of unseen relations.", show_default="5 10 15")
    ] = None,
    splits: Splits = None,
    seeds: Seeds = None,
    datasets: Annotated[
        list[str] | None, Option(help="Names, files or folders.", show_default="fewrel")
    ] = None,
    tracks: Annotated[
        list[str] | None, Option(help="Harder tests: generalized, rejection, transfer.")
    ] = None,
    relations: options.Relations = None,
    suite: options.Suite = None,
    settings: options.Set = None,
    tuning: Annotated[bool, Option("--tuning", help="Use the tuning splits.")] = False,
    plugins: options.Plugins = None,
    data_dir: options.DataDir = None,
    out: options.Out = options.RESULTS,
    dry_run: Annotated[bool, Option("--dry-run", help="List the cells; train none.")] = False,
    device: Devices = None,
    precision: options.Precision = "auto",
    gpus: Gpus = None,
    shard: Annotated[str, Option(metavar="I/N", help="Run one share of the cells.")] = "1/1",
    slurm: Slurm = False,
) -> None:
    """Train and score methods, and write their leaderboard. The same command resumes."""
    from zsre_bench.report.ablations import load_ablation

    if not (methods or ablation):
        raise UserError("Give --methods or --ablation. `zsre-bench list` shows both.")
    ablations = [load_ablation(name) for name in ablation or ()]

    from zsre_bench.cli.printing import print_ablation, print_tables
    from zsre_bench.cli.session import Session
    from zsre_bench.report.tables import make_tables
    from zsre_bench.runs.grid import Request

    request = Request(
        methods=[*(variant for each in ablations for variant in each.variants), *(methods or ())],
        m=m or sorted({each.m for each in ablations}) or Request.m,
        splits=splits or (),
        seeds=seeds or Request.seeds,
        datasets=datasets or (),
        tracks=tracks or (),
        relations=relations,
        suite=suite,
        settings=options.parse_settings(settings),
        tuning=tuning,
        precision=precision,
        data_dir=data_dir,
        plugins=plugins or (),
    )
    devices = _devices(device, gpus, slurm)
    session = Session(request, out, devices, console.out, shard=shard, slurm=slurm, dry=dry_run)
    if dry_run:
        session.list_cells()
        raise Exit(1 if session.grid.broken else 0)
    tables = make_tables(session.carry_out())
    print_tables(tables)
    names = (entrant.name for entrant in session.grid.entrants)
    for each in () if session.grid.broken else ablations:
        print_ablation(each, [next(names) for _ in each.variants], tables)
    console.out.print(f"\nLeaderboards: {out / 'README.md'}")
    session.exit_if_incomplete()


def tune(
    methods: Annotated[list[str], Option(help="Each gets the same grid.")],
    grid: Annotated[
        list[str], Option(metavar="OPTION=A,B", help="Such as learning_rate=3e-5,1e-4,3e-4.")
    ],
    splits: Splits = None,
    seeds: Seeds = None,
    suite: options.Suite = None,
    settings: options.Set = None,
    plugins: options.Plugins = None,
    data_dir: options.DataDir = None,
    out: options.Out = options.RESULTS,
    device: Devices = None,
    precision: options.Precision = "auto",
    gpus: Gpus = None,
    slurm: Slurm = False,
) -> None:
    """Search a grid of options on FewRel's tuning splits, and print the winners as YAML."""
    from zsre_bench.cli.session import Session
    from zsre_bench.runs.grid import Request
    from zsre_bench.runs.tuning import TUNING_M, parse_grid, report_winners, trials

    values = parse_grid(options.parse_settings(grid))
    variants = [variant for method in methods for variant in trials(method, values)]
    request = Request(
        methods=variants,
        m=[TUNING_M],
        splits=splits or (),
        seeds=seeds or Request.seeds,
        datasets=["fewrel"],
        suite=suite,
        settings=options.parse_settings(settings),
        tuning=True,
        precision=precision,
        data_dir=data_dir,
        plugins=plugins or (),
    )
    for option in request.settings.keys() & variants[0].set.keys():
        raise UserError(f"{option} is in both --grid and --set. Give it once.")
    session = Session(request, out, _devices(device, gpus, slurm), console.err, slurm=slurm)
    records = session.carry_out()
    if not session.grid.broken:
        print(report_winners(variants, session.grid, records), end="")
    session.exit_if_incomplete()


def _devices(device: Sequence[str] | None, gpus: Sequence[int] | None, slurm: bool) -> list[str]:
    if sum(map(bool, (device, gpus, slurm))) > 1:
        raise UserError("--device, --gpus and --slurm each say where to run. Give one of them.")
    return list(device or [f"cuda:{number}" for number in gpus or ()] or ["auto"])

"""`run` and `tune`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from zsre_bench.cli import console, options
from zsre_bench.errors import UserError

if TYPE_CHECKING:
    from zsre_bench.report.ablations import Ablation, Variant

Seeds = Annotated[list[int] | None, Option(help="Training seeds.", show_default="the suite's")]
Devices = Annotated[
    list[str] | None,
    Option(help="cpu, mps, cuda or cuda:N; several run side by side.", show_default="the fastest"),
]
Gpus = Annotated[list[int] | None, Option(help="Run side by side, one process for each GPU.")]
Slurm = Annotated[bool, Option("--slurm", help="Submit a job array; see the slurm.* settings.")]


def run(
    methods: options.Methods = None,
    ablation: options.Ablations = None,
    m: options.M = None,
    splits: options.Splits = None,
    seeds: Seeds = None,
    datasets: options.Datasets = None,
    tracks: Annotated[
        list[str] | None,
        Option(
            help="Further tests: generalized, rejection, transfer, direction, extraction, "
            "few-shot, skewed."
        ),
    ] = None,
    relations: options.Relations = None,
    none: options.NoneClass = None,
    suite: options.Suite = None,
    settings: options.Set = None,
    tuning: options.Tuning = False,
    plugins: options.Plugins = None,
    data_dir: options.DataDir = None,
    out: options.Out = options.RESULTS,
    dry_run: Annotated[bool, Option("--dry-run", help="List the cells; train none.")] = False,
    force: Annotated[bool, Option("--force", help="Run finished cells again.")] = False,
    device: Devices = None,
    precision: options.Precision = "auto",
    gpus: Gpus = None,
    shard: Annotated[str, Option(metavar="I/N", help="Run one share of the cells.")] = "1/1",
    slurm: Slurm = False,
) -> None:
    """Train and score methods, and write their leaderboard. The same command resumes."""
    named, m, ablations = entrants_and_m(methods, ablation, m)

    from zsre_bench.cli import following
    from zsre_bench.cli.printing import print_ablation, print_tables
    from zsre_bench.report.tables import make_tables
    from zsre_bench.runs.grid import Request

    request = Request(
        methods=named,
        m=m,
        splits=splits or (),
        seeds=seeds or (),
        datasets=datasets or (),
        tracks=tracks or (),
        relations=relations,
        none=none,
        suite=suite,
        settings=options.parse_settings(settings),
        tuning=tuning,
        precision=precision,
        data_dir=data_dir,
        plugins=plugins or (),
    )
    devices = _devices(device, gpus, slurm)
    session = following.open_session(
        request, out, devices, console.out, force=force, shard=shard, slurm=slurm, dry=dry_run
    )
    if dry_run:
        following.list_cells(session, console.out)
        raise Exit(1 if session.grid.broken else 0)
    results = following.carry_out(session, console.out)
    print_tables(make_tables(results.records), session.hardware)
    names = (entrant.name for entrant in session.grid.entrants)
    for each in () if session.grid.broken else ablations:
        tables = make_tables(results.records, by_budget=False)  # a variant may set its own epochs
        print_ablation(each, [next(names) for _ in each.variants], tables)
    console.out.print(f"\nLeaderboards: {out / 'README.md'}")
    following.exit_if_incomplete(session, results)


def tune(
    methods: Annotated[list[str], Option(help="Each gets the same grid.")],
    grid: Annotated[
        list[str], Option(metavar="OPTION=A,B", help="Such as learning_rate=3e-5,1e-4,3e-4.")
    ],
    splits: options.Splits = None,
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
    from zsre_bench.cli import following
    from zsre_bench.runs.grid import Request
    from zsre_bench.runs.tuning import TUNING_M, parse_grid, report_winners, trials

    values = parse_grid(options.parse_settings(grid))
    variants = [variant for method in methods for variant in trials(method, values)]
    request = Request(
        methods=variants,
        m=[TUNING_M],
        splits=splits or (),
        seeds=seeds or (),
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
    devices = _devices(device, gpus, slurm)
    session = following.open_session(request, out, devices, console.err, slurm=slurm)
    results = following.carry_out(session, console.err)
    if not session.grid.broken:
        print(report_winners(variants, session.grid, results.records), end="")
    following.exit_if_incomplete(session, results)


def entrants_and_m(
    methods: Sequence[str] | None, ablation: Sequence[str] | None, m: list[int] | None
) -> tuple[list["str | Variant"], list[int], list["Ablation"]]:
    """The variants and methods to enter, and m, which an ablation gives unless the user does."""
    from zsre_bench.data.splits import STANDARD_M
    from zsre_bench.report.ablations import load_ablation

    if not (methods or ablation):
        raise UserError("Give --methods or --ablation. `zsre-bench list` shows both.")
    ablations = [load_ablation(name) for name in ablation or ()]
    variants = [variant for each in ablations for variant in each.variants]
    m = m or sorted({each.m for each in ablations}) or list(STANDARD_M)
    return [*variants, *(methods or ())], m, ablations


def _devices(device: Sequence[str] | None, gpus: Sequence[int] | None, slurm: bool) -> list[str]:
    if sum(map(bool, (device, gpus, slurm))) > 1:
        raise UserError("--device, --gpus and --slurm each say where to run. Give one of them.")
    return list(device or [f"cuda:{number}" for number in gpus or ()] or ["auto"])

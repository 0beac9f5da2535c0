"""From a request to its cells. All that can be refused is refused here, before any training."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import product
from pathlib import Path

from zsre_bench.cells.cell import Cell
from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.splits import DEV_RELATIONS, STANDARD_M, make_split
from zsre_bench.data.tasks import Task, make_task
from zsre_bench.engine.adapters import ADAPTER_PREFIX
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles, find_model
from zsre_bench.errors import UserError, unknown
from zsre_bench.methods.discovery import BrokenPluginError, discover
from zsre_bench.records.invocation import Invocation
from zsre_bench.records.naming import setting_text
from zsre_bench.report.ablations import Variant
from zsre_bench.suites.entrants import Entrant, enter
from zsre_bench.suites.settings import Settings
from zsre_bench.suites.suite import Suite, load_suite, suite_names
from zsre_bench.tracks import SKEWED, TRACKS, track_names
from zsre_bench.tracks.track import Exam, Sources

Assignment = tuple[Task, dict[str, Exam]]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Request:
    """The flags of `zsre-bench run`. What is left empty comes from the suite."""

    methods: Sequence[str | Variant]
    m: Sequence[int] = STANDARD_M
    splits: Sequence[int] = ()
    seeds: Sequence[int] = ()
    datasets: Sequence[str] = ()
    tracks: Sequence[str] = ()
    relations: Path | None = None
    none: str | None = None
    suite: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    tuning: bool = False
    precision: str = "auto"
    data_dir: Path | None = None
    plugins: Sequence[Path] = ()


@dataclass(frozen=True)
class Grid:
    """`entrants` follows the request's methods, less those whose faults are in `broken`."""

    suite: Suite
    device: Device
    entrants: list[Entrant]
    cells: list[Cell]
    broken: list[str]


def choose_suite(name: str | None, device: Device) -> Suite:
    """A Mac's GPU trains in float32, where a cell of `paper` would take hours."""
    return load_suite(name or ("paper" if device.kind == "cuda" else "small"))


def plan(request: Request, device: Device, *, dry: bool = False) -> Grid:
    """`device` may be one on another machine. A `dry` plan downloads no weights."""
    suite = choose_suite(request.suite, device)
    entrants, broken = _entrants(request, suite)
    for name in (name for entrant in entrants for name in entrant.all_model_names):
        if name.startswith(ADAPTER_PREFIX):
            raise UserError(
                f"'{name}' was tuned on all of FewRel's relations, most of which Wiki-ZSL shares, "
                "so no benchmark may use it. It serves `extract` and `train`."
            )
    due = [_tracks_of(entrant, request) for entrant in entrants]
    entries = [
        (
            entrant,
            entrant.prepare(task),
            _invocation(request, suite, task, entrant, device.precision),
            {name: entrant.prepare_exam(name, e) for name, e in exams.items() if name in tracks},
        )
        for splits in _tasks(request, suite, track_names(set().union(*due)))
        for entrant, tracks in zip(entrants, due, strict=True)
        for task, exams in splits
    ]
    find = cache(_identify_model if dry else find_model)
    cells = [
        Cell(suite, task, entrant, entrant.find_models(find), seed, invocation, exams)
        for entrant, task, invocation, exams in entries
        for seed in request.seeds or suite.seeds
    ]
    distinct = {(cell.key, cell.task.dataset, cell.entrant.name): cell for cell in cells}
    return Grid(suite, device, entrants, list(distinct.values()), broken)


def enter_alone(
    method: str, suite: Suite, settings: Mapping[str, object], plugins: Sequence[Path] = ()
) -> Entrant:
    """One method, resolved as `run` would resolve it."""
    [entrant], _ = _entrants(Request(methods=[method], settings=settings, plugins=plugins), suite)
    return entrant


def parse_shard(text: str) -> slice:
    """Every n-th cell. Shard 0 is shard n, so they may be counted from 0 or from 1."""
    with suppress(ValueError):
        number, count = map(int, text.split("/"))
        if count > 0 and 0 <= number <= count:
            return slice((number - 1) % count, None, count)
    raise UserError(f"--shard takes i/n with i from 1 to n, as in 2/4, and not '{text}'.")


def _entrants(request: Request, suite: Suite) -> tuple[list[Entrant], list[str]]:
    plugins = discover(request.plugins)
    entrants, broken = [], []
    for method in request.methods:
        variant = Variant(method=method) if isinstance(method, str) else method
        settings = Settings.of({**variant.set, **request.settings})
        try:
            entrants.append(enter(variant.method, suite, plugins, settings))
            _refuse_idle(Settings.of(variant.set), entrants[-1:])
        except BrokenPluginError as error:
            broken.append(str(error))
    if not entrants:
        raise UserError("\n".join(dict.fromkeys(broken)) or "Name a method with --methods.")
    for fault in broken:
        _log.warning("%s", fault)
    if not broken:
        _refuse_idle(Settings.of(request.settings), entrants)
    return entrants, broken


def _refuse_idle(settings: Settings, entrants: Sequence[Entrant]) -> None:
    """A setting that reaches no method is a mistake, such as a misspelt plugin."""
    options = {option for entrant in entrants for option in entrant.recipe.options}
    for option in settings.options.keys() - options:
        raise unknown("option", option, options)
    roles = {role for entrant in entrants for role in entrant.model_names}
    for role in settings.models.keys() - roles:
        raise unknown("model role", role, roles)


def _invocation(
    request: Request, suite: Suite, task: Task, entrant: Entrant, precision: str
) -> Invocation:
    return Invocation(
        method=entrant.recipe.name,
        suite=suite.name + ("" if suite.name in suite_names() else ".yaml"),
        dataset=task.dataset,
        relations=request.relations.name if request.relations else None,
        none=request.none,
        precision=precision,
        tuning=request.tuning,
        settings={name: setting_text(value) for name, value in entrant.changes.items()},
    )


def _tracks_of(entrant: Entrant, request: Request) -> set[str]:
    return {*request.tracks, *[SKEWED] * entrant.recipe.traits.transductive}


def _tasks(request: Request, suite: Suite, names: Sequence[str]) -> list[list[Assignment]]:
    """For each dataset and m, the tasks of all splits, each with its tracks' exams."""
    if not all(0 <= number < 2**32 for number in (*request.splits, *request.seeds, *suite.seeds)):
        raise UserError("Splits and seeds are numbers from 0 to 2³² − 1.")
    sources = dict.fromkeys(request.datasets or [suite.dataset])
    datasets = [load_dataset(s, request.data_dir, request.relations, request.none) for s in sources]
    load = cache(partial(load_dataset, data_dir=request.data_dir))
    tasks = []
    for dataset, m in product(datasets, request.m):
        numbers = request.splits or range(suite.splits)
        splits = [make_split(dataset, m, number, tuning=request.tuning) for number in numbers]
        if (dev := len(splits[0].dev)) < DEV_RELATIONS:
            note = "At m=%d, '%s' has room for %d dev relations in place of %d."
            _log.warning(note, m, dataset.name, dev, DEV_RELATIONS)
        own = [make_task(dataset, split, suite.train_rows, suite.test_rows) for split in splits]
        offered = [Sources(task, dataset, load, request.data_dir) for task in own]
        tasks.append([assignment for each in offered for assignment in _assign(names, each)])
    return tasks


def _assign(tracks: Sequence[str], sources: Sources) -> list[Assignment]:
    """The task with its exams, and then a task for each exam that needs other training."""
    exams = {name: TRACKS[name].exam(sources) for name in tracks}
    apart = [(exam.task, {name: exam}) for name, exam in exams.items() if exam.task]
    return [(sources.task, {name: e for name, e in exams.items() if not e.task}), *apart]


def _identify_model(name: str) -> ModelFiles:
    try:
        return find_model(name, weights=False)
    except UserError as error:
        _log.warning("A real run would stop: %s", error)
        return ModelFiles(name, "unavailable", Path())

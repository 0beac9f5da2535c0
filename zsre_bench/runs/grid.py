"""From a request to its cells. All that can be refused is refused here, before any training."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path

from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.splits import DEV_RELATIONS, make_split
from zsre_bench.data.tasks import Task, make_task
from zsre_bench.engine.device import Device, pick_device
from zsre_bench.engine.hub import ModelFiles, find_model
from zsre_bench.errors import UserError, unknown
from zsre_bench.methods.discovery import BrokenPluginError, discover
from zsre_bench.runs.cell import Cell
from zsre_bench.runs.entrants import Entrant, enter
from zsre_bench.runs.settings import Settings
from zsre_bench.runs.suites import Suite, load_suite

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Variant:
    """A method such as `ceda+mean`, with settings of its own, which the request's override."""

    method: str
    settings: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Request:
    """The flags of `zsre-bench run`. What is left empty comes from the suite."""

    methods: Sequence[str | Variant]
    m: Sequence[int] = (5, 10, 15)
    splits: Sequence[int] = ()
    seeds: Sequence[int] = (0,)
    datasets: Sequence[str] = ()
    suite: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    tuning: bool = False
    device: str = "auto"
    precision: str = "auto"
    data_dir: Path | None = None
    plugins: Sequence[Path] = ()


@dataclass(frozen=True)
class Grid:
    """`broken` counts the methods that were left out because a plugin of theirs is broken."""

    suite: Suite
    device: Device
    cells: list[Cell]
    broken: int


def choose_suite(name: str | None, device: Device) -> Suite:
    return load_suite(name or ("small" if device.kind == "cpu" else "paper"))


def plan(request: Request, *, device: Device | None = None, dry: bool = False) -> Grid:
    """`device` stands for one on another machine. A `dry` plan downloads no weights."""
    device = device or pick_device(request.device, request.precision)
    suite = choose_suite(request.suite, device)
    entrants, broken = _entrants(request, suite)
    tasks = _tasks(request, suite)
    find = cache(_identify_model if dry else find_model)
    models = [entrant.find_models(find) for entrant in entrants]
    cells = [
        Cell(suite, task, entrant, files, seed, device.precision)
        for splits in tasks
        for entrant, files in zip(entrants, models, strict=True)
        for task, seed in product(splits, request.seeds)
    ]
    distinct = {(cell.key, cell.task.dataset, cell.entrant.name): cell for cell in cells}
    return Grid(suite, device, list(distinct.values()), broken)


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


def _entrants(request: Request, suite: Suite) -> tuple[list[Entrant], int]:
    plugins = discover(request.plugins)
    entrants, faults = [], []
    for method in request.methods:
        variant = Variant(method) if isinstance(method, str) else method
        settings = Settings.of({**variant.settings, **request.settings})
        try:
            entrants.append(enter(variant.method, suite, plugins, settings))
        except BrokenPluginError as error:
            faults.append(error)
    for fault in faults if entrants else faults[:-1]:
        _log.warning("%s", fault)
    if not entrants:
        raise faults[-1] if faults else UserError("Name a method with --methods.")
    if not faults:
        _refuse_idle_settings(Settings.of(request.settings), entrants)
    return entrants, len(faults)


def _refuse_idle_settings(settings: Settings, entrants: Sequence[Entrant]) -> None:
    """A setting that reaches no method is a mistake, such as a misspelt plugin."""
    options = {option for entrant in entrants for option in entrant.recipe.options}
    for option in settings.options.keys() - options:
        raise unknown("option", option, options)
    roles = {role for entrant in entrants for role in entrant.model_names}
    for role in settings.models.keys() - roles:
        raise unknown("model role", role, roles)


def _tasks(request: Request, suite: Suite) -> list[list[Task]]:
    """For each dataset and m, a task for each split."""
    if min([0, *request.splits, *request.seeds]) < 0:
        raise UserError("Splits and seeds are numbered from 0.")
    tasks = []
    for name in request.datasets or [suite.dataset]:
        dataset = load_dataset(name, request.data_dir)
        for m in request.m:
            numbers = request.splits or range(suite.splits)
            splits = [make_split(dataset, m, n, tuning=request.tuning) for n in numbers]
            if (dev := len(splits[0].dev)) < DEV_RELATIONS:
                note = "At m=%d, '%s' has room for %d dev relations in place of %d."
                _log.warning(note, m, dataset.name, dev, DEV_RELATIONS)
            tasks.append([make_task(dataset, s, suite.train_rows, suite.test_rows) for s in splits])
    return tasks


def _identify_model(name: str) -> ModelFiles:
    try:
        return find_model(name, weights=False)
    except UserError as error:
        _log.warning("A real run would stop: %s", error)
        return ModelFiles(name, "unavailable", Path())

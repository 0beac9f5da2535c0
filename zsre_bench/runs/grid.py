"""From a request to its cells. All that can be refused is refused here, before any training."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path

from zsre_bench.data import tracks
from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.splits import DEV_RELATIONS, make_split
from zsre_bench.engine.device import Device, pick_device
from zsre_bench.engine.hub import ModelFiles, find_model
from zsre_bench.errors import UserError, unknown
from zsre_bench.methods.discovery import BrokenPluginError, discover
from zsre_bench.report.ablations import Variant
from zsre_bench.runs.cell import Cell
from zsre_bench.runs.entrants import Entrant, enter
from zsre_bench.runs.settings import Settings
from zsre_bench.runs.suites import Suite, load_suite

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Request:
    """The flags of `zsre-bench run`. What is left empty comes from the suite."""

    methods: Sequence[str | Variant]
    m: Sequence[int] = (5, 10, 15)
    splits: Sequence[int] = ()
    seeds: Sequence[int] = (0,)
    datasets: Sequence[str] = ()
    tracks: Sequence[str] = ()
    relations: Path | None = None
    suite: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    tuning: bool = False
    device: str = "auto"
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
    return load_suite(name or ("small" if device.kind == "cpu" else "paper"))


def plan(request: Request, *, device: Device | None = None, dry: bool = False) -> Grid:
    """`device` may be one on another machine. A `dry` plan downloads no weights."""
    device = device or pick_device(request.device, request.precision)
    suite = choose_suite(request.suite, device)
    entrants, broken = _entrants(request, suite)
    entries = [
        (entrant, entrant.prepare(task), tuple(map(entrant.prepare_track, asked)))
        for splits in _tasks(request, suite)
        for entrant in entrants
        for task, asked in splits
    ]
    find = cache(_identify_model if dry else find_model)
    relations = request.relations.name if request.relations else None
    cells = [
        Cell(suite, task, who, who.find_models(find), seed, device.precision, relations, asked)
        for who, task, asked in entries
        for seed in request.seeds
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


def _tasks(request: Request, suite: Suite) -> list[list[tracks.Assignment]]:
    """For each dataset and m, the tasks of all splits, each with its tracks."""
    if not all(0 <= number < 2**32 for number in (*request.splits, *request.seeds)):
        raise UserError("Splits and seeds are numbers from 0 to 2³² − 1.")
    names = tracks.track_names(request.tracks)
    sources = dict.fromkeys(request.datasets or [suite.dataset])
    datasets = [load_dataset(name, request.data_dir, request.relations) for name in sources]
    if len({dataset.name for dataset in datasets}) < len(datasets):
        raise UserError("Two of the datasets have one name, and would share a leaderboard.")
    targets = {
        name: load_dataset(name, request.data_dir)
        for dataset in datasets
        if "transfer" in names and (name := dataset.card.transfer)
    }
    caps = (suite.train_rows, suite.test_rows)
    tasks = []
    for dataset, m in product(datasets, request.m):
        numbers = request.splits or range(suite.splits)
        splits = [make_split(dataset, m, number, tuning=request.tuning) for number in numbers]
        if (dev := len(splits[0].dev)) < DEV_RELATIONS:
            note = "At m=%d, '%s' has room for %d dev relations in place of %d."
            _log.warning(note, m, dataset.name, dev, DEV_RELATIONS)
        target = targets.get(dataset.card.transfer or "")
        tasks.append([a for s in splits for a in tracks.assign(names, dataset, target, s, *caps)])
    return tasks


def _identify_model(name: str) -> ModelFiles:
    try:
        return find_model(name, weights=False)
    except UserError as error:
        _log.warning("A real run would stop: %s", error)
        return ModelFiles(name, "unavailable", Path())

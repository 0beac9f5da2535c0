"""`run` and `train` for Python programs. Cells run in the calling process."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.splits import Split
from zsre_bench.data.tasks import make_task
from zsre_bench.engine.device import pick_device
from zsre_bench.engine.hub import find_model
from zsre_bench.errors import UserError
from zsre_bench.methods import saving
from zsre_bench.methods.fitting import fit
from zsre_bench.methods.predictor import Predictor
from zsre_bench.methods.stack import Stack
from zsre_bench.records.schema import Record
from zsre_bench.runs.grid import Request, choose_suite, enter_alone
from zsre_bench.runs.session import Session

Place = Path | str


def run(
    methods: str | Sequence[str],
    *,
    m: int | Sequence[int] = Request.m,
    splits: int | Sequence[int] = (),
    seeds: int | Sequence[int] = (),
    datasets: Place | Sequence[Place] = (),
    tracks: str | Sequence[str] = (),
    relations: Place | None = None,
    none: str | None = None,
    suite: Place | None = None,
    settings: Mapping[str, object] | None = None,
    tuning: bool = False,
    device: str = "auto",
    precision: str = "auto",
    data_dir: Place | None = None,
    plugins: Place | Sequence[Place] = (),
    out: Place = "results",
    force: bool = False,
) -> list[Record]:
    """`zsre-bench run`: a record for each cell, reused from `out` or made and saved there.

    If a cell fails, the rest still run and are saved, and then `UserError` gives the causes.
    """
    request = Request(
        methods=_many(methods),
        m=_many(m),
        splits=_many(splits),
        seeds=_many(seeds),
        datasets=list(map(_source, _many(datasets))),
        tracks=_many(tracks),
        relations=_path(relations),
        none=none,
        suite=str(suite) if suite else None,
        settings=settings or {},
        tuning=tuning,
        precision=precision,
        data_dir=_data_dir(data_dir),
        plugins=list(map(Path, _many(plugins))),
    )
    session = Session(request, Path(out), [device], force=force)
    results = session.carry_out()
    faults = [*session.grid.broken, *(f"{cell}: {f.cause}" for cell, f in results.failures)]
    if faults:
        raise UserError("\n".join(["Some cells did not finish.", *faults]))
    return results.records


def train(
    method: str,
    *,
    save: Place | None = None,
    dataset: Place | None = None,
    relations: Place | None = None,
    none: str | None = None,
    suite: Place | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    data_dir: Place | None = None,
    plugins: Place | Sequence[Place] = (),
    progress: Callable[[float], None] = lambda share: None,
) -> Predictor:
    """`zsre-bench train`: learn from all relations of a dataset, within the suite's budget.

    No relation is held out, so the last epoch is kept. `progress` gets the share that is done.
    """
    here = pick_device(device, precision)
    budget = choose_suite(str(suite) if suite else None, here)
    entrant = enter_alone(method, budget, settings or {}, list(map(Path, _many(plugins))))
    data = load_dataset(
        _source(dataset or budget.dataset), _data_dir(data_dir), _path(relations), none
    )
    if len(data.relations) < 2:
        raise UserError(f"'{data.name}' has one relation, and training needs two or more.")
    everything = Split("seeded", 0, seen=tuple(data.relations), dev=(), test=())
    cap = entrant.run.train_rows or budget.train_rows
    rows = entrant.prepare(make_task(data, everything, cap)).train
    if len(rows) < len(data):
        note = "The suite '%s' trains on %d of the %d rows. --suite small-full takes them all."
        logging.getLogger(__name__).warning(note, budget.name, len(rows), len(data))

    models = entrant.find_models(find_model)
    if save is not None:
        saving.claim_folder(Path(save))
    with here.current(), here.keeping_random_state():
        stack = Stack(entrant.recipe, models, here, seen=rows.relations, seed=seed)
        fit(stack, rows, progress=progress)
    if shortened := stack.take_shortened():
        note = "Rows shortened around their entities, over all epochs: %d."
        logging.getLogger(__name__).warning(note, shortened)
    if save is not None:
        saving.save(stack, Path(save))
    return Predictor(stack)


def _many[T: (int, str, Path | str)](value: T | Sequence[T]) -> Sequence[T]:
    return [value] if isinstance(value, int | str | Path) else value


def _source(dataset: Place) -> str:
    """A `Path` is never taken for a dataset's name."""
    return str(dataset.absolute()) if isinstance(dataset, Path) else dataset


def _path(place: Place | None) -> Path | None:
    return Path(place) if place else None


def _data_dir(place: Place | None) -> Path | None:
    return _path(place or os.environ.get("ZSRE_BENCH_DATA"))

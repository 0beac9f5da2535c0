"""Training a built method from start to finish, for `run`, `train` and `check` alike."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from zsre_bench.data.examples import Subset
from zsre_bench.engine.checkpoint import Checkpoint, TrainingLog
from zsre_bench.engine.reader import Reader
from zsre_bench.engine.timing import seconds_of
from zsre_bench.engine.training import train
from zsre_bench.methods.stack import Stack
from zsre_bench.methods.teacher_files import appoint_teachers
from zsre_bench.metrics import macro_scores


def fit(
    stack: Stack,
    rows: Subset,
    *,
    dev: Subset | None = None,
    diagnosed: Subset | None = None,
    epochs: int | None = None,
    checkpoint: Checkpoint | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> TrainingLog:
    """`dev` chooses the epoch. Each epoch's F1 on `diagnosed` is logged, and decides nothing.

    `epochs` takes the place of each stage's own. A teacher's training counts in the seconds.
    """
    device, objectives = stack.context.device, stack.objectives(rows)
    if epochs is not None:
        objectives = [replace(o, schedule=replace(o.schedule, epochs=epochs)) for o in objectives]
    teachers, teachers_seconds = appoint_teachers(stack), 0.0

    def report(done: int, share: float) -> None:
        progress((done + share) / (len(teachers) + 1))

    for n, teacher in enumerate(teachers):
        own = checkpoint.beside(f"teacher-{n}") if checkpoint else None
        log = fit(
            teacher, rows, dev=dev, epochs=epochs, checkpoint=own, progress=partial(report, n)
        )
        teachers_seconds += log.seconds

    log = train(
        stack,
        objectives,
        device,
        stack.context.seed,
        dev_score=partial(_f1, stack, dev) if dev else None,
        after_epoch=partial(_f1, stack, diagnosed) if diagnosed else None,
        checkpoint=checkpoint,
        progress=partial(report, len(teachers)),
    )
    for network in stack.networks:
        if isinstance(network, Reader):
            network.replays.forget()  # they hold a step's memory
    log.seconds += teachers_seconds + seconds_of(lambda: stack.after_training(rows), device)
    return log


def _f1(stack: Stack, rows: Subset) -> float:
    return macro_scores(rows.labels, stack.predict(rows), len(rows.relations)).f1

"""The three steps of a cell: fit, evaluate and time. The method never sees a test label."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from zsre_bench.cells.cell import Cell
from zsre_bench.cells.pace import Pace
from zsre_bench.cells.provenance import describe_data, library_versions
from zsre_bench.cells.sharing import DeviceUse
from zsre_bench.engine.checkpoint import Checkpoint, TrainingLog
from zsre_bench.engine.device import Device
from zsre_bench.engine.timing import ENGINE, PeakMemory, in_turns, seconds_of
from zsre_bench.errors import UserError
from zsre_bench.methods.fitting import fit
from zsre_bench.methods.independence import IndependenceTest
from zsre_bench.methods.stack import Stack
from zsre_bench.metrics import macro_scores
from zsre_bench.records.predictions import Predictions
from zsre_bench.records.schema import Costs, Record, Timing, TrackResult, Training
from zsre_bench.tracks import TRACKS

ROUNDS = 3
_LOSS_POINTS = 10
_PILOT_ROWS, _PILOT_ROWS_IN_PAIRS = 128, 16


def build(cell: Cell, device: Device) -> Stack:
    stack = Stack(
        cell.entrant.recipe,
        cell.models,
        device,
        seen=cell.training_rows.relations,
        unseen_names=[relation.label for relation in cell.task.test.relations],
        seed=cell.seed,
    )
    if (most := cell.suite.max_parameters) and stack.parameter_count > most:
        raise UserError(
            f"'{cell.entrant.name}' has {stack.parameter_count:,} parameters, and the suite "
            f"'{cell.suite.name}' allows {most:,}. Choose with --set models.ROLE=NAME."
        )
    return stack


def fit_cell(
    cell: Cell, device: Device, checkpoint: Path | None, pace: Pace
) -> tuple[Stack, TrainingLog]:
    stack, options = build(cell, device), cell.entrant.run
    log = fit(
        stack,
        cell.training_rows,
        dev=None if options.train_on_dev else cell.task.dev,
        diagnosed=cell.task.test if options.diagnose_test_epochs else None,
        checkpoint=Checkpoint(checkpoint, options.checkpoint_seconds) if checkpoint else None,
        progress=pace.trained,
    )
    return stack, log


def forecast(cell: Cell, stack: Stack, rows: int, pace: Pace) -> None:
    """Time a small batch, to tell how long so many rows will take."""
    if cell.setup.traits.transductive:  # it may need all the rows, and may remember these
        pace.scoring(rows, None)
        return
    sample = cell.timed_sample[: _PILOT_ROWS_IN_PAIRS if stack.has("score_pairs") else _PILOT_ROWS]
    score = partial(stack.scorer(cell.task.test.relations), sample)
    pace.scoring(rows, seconds_of(score, stack.context.device) / len(sample))


def evaluate(cell: Cell, stack: Stack, pace: Pace) -> tuple[list[int], int]:
    """The test rows' predictions, and how many of those rows were too long for the model."""
    test, trial = cell.task.test, None
    # Timing warms up for a round. By then an LLM's replies are cached.
    timed = 0 if cell.llm_calls else (ROUNDS + 1) * len(cell.timed_sample)
    rows = cell.rows_to_score(None) + timed
    if not cell.setup.traits.transductive:
        trial = IndependenceTest(stack, test, partial(pace.scoring, rows))
    forecast(cell, stack, rows, pace)
    stack.take_shortened()
    scores, shortened = stack.scores(test), stack.take_shortened()
    if trial:
        trial.confirm(scores)
    return scores.argmax(1).tolist(), shortened


def evaluate_track(cell: Cell, stack: Stack, name: str) -> TrackResult:
    track, exam = TRACKS[name], cell.exams[name]
    with stack.in_float32() if track.in_float32 else nullcontext():
        scores = [each.numpy() for each in stack.scores_of_each(exam.sheets)]
    answers = track.answer(exam.sheets, scores)
    return TrackResult(
        hash=exam.hash,
        figures=track.figures(answers, cell.m),
        predictions=Predictions.pack(answers.gold, answers.predicted, answers.confidence),
    )


def time_cells(
    contenders: Sequence[tuple[Cell, Stack]], use: DeviceUse, rounds: int = ROUNDS
) -> list[Timing]:
    """Each cell's inference speed, with the cells taking turns."""
    samples = [cell.timed_sample for cell, _ in contenders]
    clocks = [
        partial(_seconds, stack, partial(stack.scorer(cell.task.test.relations), sample))
        for (cell, stack), sample in zip(contenders, samples, strict=True)
    ]
    passes = in_turns(clocks, rounds)
    return [
        Timing(
            hardware=stack.context.device.hardware(),
            engine=ENGINE,
            sentences=len(sample),
            sentences_per_second=tuple(_rounded(len(sample) / each) for each in seconds),
            prototype_seconds=round(_seconds(stack, partial(stack.scorer, relations)), 4),
            shared_device=use.shared,
            taken=datetime.now(UTC),
        )
        for (cell, stack), sample, seconds in zip(contenders, samples, passes, strict=True)
        for relations in [cell.task.test.relations]
    ]


def first_run(
    cell: Cell, device: Device, use: DeviceUse, checkpoint: Path | None, pace: Pace
) -> tuple[Record, Stack]:
    """All three steps, without the tracks."""
    with PeakMemory(device) as memory:
        stack, log = fit_cell(cell, device, checkpoint, pace)
        predicted, shortened = evaluate(cell, stack, pace)
        [timing] = time_cells([(cell, stack)], use)
    gold = cell.task.test.labels
    counts = {"train_rows": len(cell.training_rows), "test_rows_shortened": shortened}
    record = Record(
        **cell.description(),
        scores=macro_scores(gold, predicted, cell.m),
        command=cell.command(),
        created=timing.taken,
        setup=cell.setup.model_copy(update={"parameters": stack.parameter_count}),
        data=describe_data(cell.task, cell.suite).model_copy(update=counts),
        training=Training(
            loss=tuple(map(_loss_curve, log.losses)),
            dev_f1=tuple(log.dev_scores),
            chosen_epoch=log.chosen_epoch,
            diagnostic_test_f1=tuple(log.diagnostics),
        ),
        costs=Costs(
            hardware=timing.hardware,
            engine=timing.engine,
            shared_device=timing.shared_device,
            training_seconds=round(log.seconds, 3),
            prototype_seconds=timing.prototype_seconds,
            sentences_per_second=median(timing.sentences_per_second),
            timed_sentences=timing.sentences,
            peak_memory_mb=memory.host // 10**6,
            peak_gpu_memory_mb=memory.gpu and memory.gpu // 10**6,
        ),
        versions=library_versions(),
        predictions=Predictions.pack(gold, predicted),
    )
    return record, stack


def _seconds(stack: Stack, work: Callable[[], object]) -> float:
    """A cached reply is not paid for again, but it counts for as long as it first took."""
    before = stack.cached_seconds
    return seconds_of(work, stack.context.device) + stack.cached_seconds - before


def _loss_curve(losses: Sequence[float]) -> tuple[float, ...]:
    shares = np.array_split(np.array(losses), _LOSS_POINTS)
    return tuple(_rounded(share.mean()) for share in shares if len(share))


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")

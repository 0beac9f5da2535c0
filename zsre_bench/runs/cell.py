"""One cell: train, evaluate, time, and make its record."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from statistics import median

from zsre_bench.data.examples import Subset
from zsre_bench.data.tasks import Task
from zsre_bench.data.tracks import Track, TrackName
from zsre_bench.engine.checkpoint import Checkpoint
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.timing import PeakMemory, seconds_of
from zsre_bench.engine.training import train
from zsre_bench.hashing import digest
from zsre_bench.methods.stack import Stack
from zsre_bench.records.naming import setting_text
from zsre_bench.records.schema import Costs, MethodUsed, Predictions, Record, TrackResult, Training
from zsre_bench.report.metrics import macro_scores
from zsre_bench.runs import tracks
from zsre_bench.runs.entrants import Entrant
from zsre_bench.runs.provenance import describe_data, library_versions
from zsre_bench.runs.sharing import DeviceUse
from zsre_bench.runs.suites import Suite, suite_names

_TIMING_REPEATS = 3


@dataclass(frozen=True)
class Cell:
    suite: Suite
    task: Task
    entrant: Entrant
    models: Mapping[str, ModelFiles]
    seed: int
    precision: str
    relations_file: str | None = None
    tracks: tuple[Track, ...] = ()

    @cached_property
    def setup(self) -> MethodUsed:
        stand_ins = {
            role: original
            for role, original in self.suite.stand_ins.items()
            if role in self.models and self.entrant.model_names[role] == self.suite.models.get(role)
        }
        setup = self.entrant.describe(self.models, self.precision, self.task)
        return setup.model_copy(update={"stand_ins": stand_ins})

    @cached_property
    def key(self) -> str:
        """Equal for cells that must give the same result. Tracks only add to that result."""
        split = self.task.split
        return digest(self.setup.hash, self.task.hash, split.kind, split.number, self.seed)

    @property
    def m(self) -> int:
        return len(self.task.split.test)

    @property
    def llm_calls(self) -> int:
        recipe = self.entrant.recipe
        passes = [(len(self.task.test), self.m)]
        passes += [each for track in self.open_tracks for each in tracks.workload(track, self.task)]
        options = recipe.parts[0].options
        return sum(rows * recipe.cls.calls_per_sentence(m, options) for rows, m in passes)

    @property
    def open_tracks(self) -> list[Track]:
        return [track for track in self.tracks if not track.obstacle]

    @property
    def barred_tracks(self) -> dict[TrackName, TrackResult]:
        """The results that are known with no training."""
        barred = (track for track in self.tracks if track.obstacle)
        return {t.name: TrackResult(hash=t.hash, obstacle=t.obstacle) for t in barred}

    def is_answered_by(self, record: Record) -> bool:
        """Whether a record with this cell's key also has its tracks."""
        taken = {(name, result.hash) for name, result in record.tracks.items() if result.figures}
        return taken >= {(track.name, track.hash) for track in self.open_tracks}

    def command(self, track_names: Iterable[str]) -> str:
        suite = self.suite.name + ("" if self.suite.name in suite_names() else ".yaml")
        words = ["zsre-bench", "run", "--methods", self.entrant.recipe.name, "--suite", suite]
        words += ["--datasets", self.task.dataset, "--m", str(self.m)]
        words += ["--splits", str(self.task.split.number), "--seeds", str(self.seed)]
        words += ["--precision", self.precision] + ["--tuning"] * (self.task.split.kind == "tuning")
        words += ["--relations", self.relations_file] if self.relations_file else []
        words += ["--tracks", names] if (names := ",".join(track_names)) else []
        for setting, value in self.entrant.changes.items():
            words += ["--set", f"{setting}={setting_text(value)}"]
        return shlex.join(words)

    def __str__(self) -> str:
        place = f"{self.task.dataset} m={self.m} split {self.task.split.number} seed {self.seed}"
        return f"{self.entrant.name}, {place}" + ", with rows held back" * bool(self.task.held_back)


def run_cell(
    cell: Cell,
    device: Device,
    *,
    checkpoint: Path | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Record:
    """Every executor ends here. The method never sees a test label."""
    task, options = cell.task, cell.entrant.run
    test = task.test
    rows = (
        task.train + task.dev.capped(cell.suite.train_rows) if options.train_on_dev else task.train
    )
    has_dev = len(task.dev) > 0 and not options.train_on_dev
    with DeviceUse(device) as use, PeakMemory(device) as memory:
        stack = Stack(
            cell.entrant.recipe,
            cell.models,
            device,
            seen=rows.relations,
            unseen_names=[relation.label for relation in test.relations],
            seed=cell.seed,
        )
        log = train(
            stack,
            stack.objectives(rows),
            device,
            cell.seed,
            dev_score=(lambda: f1_on(stack, task.dev)) if has_dev else None,
            after_epoch=(lambda: f1_on(stack, test)) if options.diagnose_test_epochs else None,
            checkpoint=Checkpoint(checkpoint, options.checkpoint_seconds) if checkpoint else None,
            progress=progress,
        )
        log.seconds += seconds_of(lambda: stack.after_training(rows), device)

        score = stack.scorer(test.relations)
        stack.take_shortened()
        predicted = score(test.examples).argmax(1).tolist()  # also the warm-up for timing
        shortened = stack.take_shortened()

        sample = test.examples[: cell.suite.timed_sentences]
        seconds = median(_timed(stack, lambda: score(sample)) for _ in range(_TIMING_REPEATS))
        prototype_seconds = _timed(stack, lambda: stack.scorer(test.relations))

        results = {track.name: tracks.take(track, stack, task) for track in cell.open_tracks}

    return Record(
        key=cell.key,
        suite=cell.suite.name,
        dataset=task.dataset,
        m=cell.m,
        split=task.split.number,
        seed=cell.seed,
        method=cell.entrant.name,
        scores=macro_scores(test.labels, predicted, cell.m),
        command=cell.command(results),
        created=datetime.now(UTC),
        setup=cell.setup.model_copy(update={"parameters": stack.parameter_count}),
        data=describe_data(task, cell.suite).model_copy(
            update={"train_rows": len(rows), "test_rows_shortened": shortened}
        ),
        training=Training(
            dev_f1=tuple(log.dev_scores),
            chosen_epoch=log.chosen_epoch,
            diagnostic_test_f1=tuple(log.diagnostics),
        ),
        costs=Costs(
            hardware=device.hardware(),
            shared_device=use.shared,
            training_seconds=round(log.seconds, 3),
            prototype_seconds=round(prototype_seconds, 4),
            sentences_per_second=float(f"{len(sample) / seconds:.4g}"),
            timed_sentences=len(sample),
            peak_memory_mb=memory.host // 10**6,
            peak_gpu_memory_mb=memory.gpu and memory.gpu // 10**6,
        ),
        versions=library_versions(),
        predictions=Predictions.pack(test.labels, predicted),
        tracks=results,
    )


def _timed(stack: Stack, work: Callable[[], object]) -> float:
    """A cached reply is not paid for again, but it counts for as long as it first took."""
    before = stack.cached_seconds
    return seconds_of(work, stack.context.device) + stack.cached_seconds - before


def f1_on(stack: Stack, subset: Subset) -> float:
    return macro_scores(subset.labels, stack.predict(subset), len(subset.relations)).f1

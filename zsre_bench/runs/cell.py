"""One cell: train, evaluate, time, and make its record."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from statistics import median

from zsre_bench.data.examples import Subset
from zsre_bench.data.tasks import Task
from zsre_bench.engine.checkpoint import Checkpoint
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.timing import PeakMemory, seconds_of
from zsre_bench.engine.training import train
from zsre_bench.hashing import digest
from zsre_bench.methods.stack import Stack
from zsre_bench.records.naming import setting_text
from zsre_bench.records.schema import Costs, MethodUsed, Predictions, Record, Training
from zsre_bench.report.metrics import macro_scores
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

    @cached_property
    def setup(self) -> MethodUsed:
        return self.entrant.describe(self.models, self.precision, self.task)

    @cached_property
    def key(self) -> str:
        """Equal for cells that must give the same result."""
        split = self.task.split
        return digest(self.setup.hash, self.task.hash, split.kind, split.number, self.seed)

    @property
    def m(self) -> int:
        return len(self.task.split.test)

    @property
    def llm_calls(self) -> int:
        recipe = self.entrant.recipe
        return len(self.task.test) * recipe.cls.calls_per_sentence(self.m, recipe.parts[0].options)

    @property
    def command(self) -> str:
        suite = self.suite.name + ("" if self.suite.name in suite_names() else ".yaml")
        words = ["zsre-bench", "run", "--methods", self.entrant.recipe.name, "--suite", suite]
        words += ["--datasets", self.task.dataset, "--m", str(self.m)]
        words += ["--splits", str(self.task.split.number), "--seeds", str(self.seed)]
        words += ["--precision", self.precision] + ["--tuning"] * (self.task.split.kind == "tuning")
        words += ["--relations", self.relations_file] if self.relations_file else []
        for setting, value in self.entrant.changes.items():
            words += ["--set", f"{setting}={setting_text(value)}"]
        return shlex.join(words)

    def __str__(self) -> str:
        place = f"{self.task.dataset} m={self.m} split {self.task.split.number} seed {self.seed}"
        return f"{self.entrant.name}, {place}"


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

        score = stack.scorer(test.relations)
        stack.take_shortened()
        predicted = score(test.examples).argmax(1).tolist()  # also the warm-up for timing
        shortened = stack.take_shortened()

        sample = test.examples[: cell.suite.timed_sentences]
        seconds = median(_timed(stack, lambda: score(sample)) for _ in range(_TIMING_REPEATS))
        prototype_seconds = _timed(stack, lambda: stack.scorer(test.relations))

    return Record(
        key=cell.key,
        suite=cell.suite.name,
        dataset=task.dataset,
        m=cell.m,
        split=task.split.number,
        seed=cell.seed,
        method=cell.entrant.name,
        scores=macro_scores(test.labels, predicted, cell.m),
        command=cell.command,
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
    )


def _timed(stack: Stack, work: Callable[[], object]) -> float:
    """A cached reply is not paid for again, but it counts for as long as it first took."""
    before = stack.cached_seconds
    return seconds_of(work, stack.context.device) + stack.cached_seconds - before


def f1_on(stack: Stack, subset: Subset) -> float:
    predicted = stack.scorer(subset.relations)(subset.examples).argmax(1).tolist()
    return macro_scores(subset.labels, predicted, len(subset.relations)).f1

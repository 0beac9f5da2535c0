"""One cell: all that it takes to run it, and what a record of it must hold."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from zsre_bench.cells.provenance import describe_data
from zsre_bench.data.examples import Example, Subset
from zsre_bench.data.tasks import Task, blind_order
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.timing import ENGINE
from zsre_bench.records.invocation import Invocation
from zsre_bench.records.keys import cell_key
from zsre_bench.records.schema import MethodUsed, Record, TrackResult
from zsre_bench.suites.entrants import Entrant
from zsre_bench.suites.suite import Suite
from zsre_bench.tracks.track import Exam


@dataclass(frozen=True)
class Cell:
    """`exams` has the tracks that were asked for, by name."""

    suite: Suite
    task: Task
    entrant: Entrant
    models: Mapping[str, ModelFiles]
    seed: int
    invocation: Invocation
    exams: Mapping[str, Exam] = field(default_factory=dict)

    @cached_property
    def setup(self) -> MethodUsed:
        setup = self.entrant.describe(self.models, self.precision, self.task)
        stand_ins = self.suite.stand_ins.items()
        used = {role: paper for role, paper in stand_ins if role in self.entrant.suite_roles}
        return setup.model_copy(update={"stand_ins": used})

    @cached_property
    def key(self) -> str:
        split = self.task.split
        return cell_key(self.setup.hash, self.task.hash, split.kind, split.number, self.seed)

    @property
    def m(self) -> int:
        return len(self.task.split.test)

    @property
    def precision(self) -> str:
        return self.invocation.precision

    @property
    def training_rows(self) -> Subset:
        task, run = self.task, self.entrant.run
        rows = task.train + task.dev.capped(task.train_cap) if run.train_on_dev else task.train
        return rows.capped(run.train_rows) if run.train_rows else rows

    @property
    def timed_sample(self) -> list[Example]:
        examples = self.task.test.examples
        return [examples[place] for place in blind_order(examples)[: self.suite.timed_sentences]]

    @property
    def llm_calls(self) -> int:
        recipe = self.entrant.recipe
        sheets = [self.task.test, *(sheet for exam in self.exams.values() for sheet in exam.sheets)]
        options = recipe.parts[0].options
        return sum(
            len(s) * recipe.cls.calls_per_sentence(len(s.relations), options) for s in sheets
        )

    def rows_to_score(self, record: Record | None) -> int:
        """Those of the test and of the tracks, less those that the record has."""
        exams = self.exams_missing_from(record) if record else self.exams
        readings = set if self.entrant.recipe.reads_rows_once else list
        in_tracks = sum(
            len(rows)
            for exam in exams.values()
            for rows in readings(s.examples for s in exam.sheets)
        )
        return in_tracks + (0 if record else len(self.task.test))

    def exams_missing_from(self, record: Record) -> dict[str, Exam]:
        taken = {name: result.hash for name, result in record.tracks_taken.items()}
        exams = self.exams.items()
        return {name: e for name, e in exams if not e.obstacle and taken.get(name) != e.hash}

    def is_timed_in(self, record: Record, hardware: Collection[str]) -> bool:
        """Whether today's engine has been timed on this cell's sample, on any of that hardware."""
        sentences = min(self.suite.timed_sentences, len(self.task.test))
        return any(
            timing.hardware in hardware and (timing.engine, timing.sentences) == (ENGINE, sentences)
            for timing in record.all_timings
        )

    def description(self) -> dict[str, Any]:
        """The fields of a record that need no run."""
        models = {role: self.setup.models[role].label for role in self.entrant.suite_roles}
        return {
            "key": self.key,
            "suite": self.suite.name,
            "dataset": self.task.dataset,
            "m": self.m,
            "split": self.task.split.number,
            "seed": self.seed,
            "method": self.entrant.name,
            "invocation": self.invocation,
            "terms": {} if self.suite.max_parameters else {**models, **self.entrant.budget},
        }

    def command(self, tracks: Collection[str] = ()) -> str:
        return self.invocation.command(self.m, [self.task.split.number], [self.seed], list(tracks))

    def adopt(self, record: Record) -> Record:
        """Names are no part of a key, so a result that was made under others gets this cell's."""
        barred = {
            name: TrackResult(hash=exam.hash, obstacle=exam.obstacle)
            for name, exam in self.exams.items()
            if exam.obstacle
        }
        record = record.with_results(barred)
        counted = record.data.model_dump(
            include={"dataset_rows", "train_rows", "test_rows_shortened"}
        )
        declared = {"stand_ins": self.setup.stand_ins, "traits": self.setup.traits}
        changes = {
            "command": self.command(record.tracks),
            "setup": record.setup.model_copy(update=declared),
            "data": describe_data(self.task, self.suite).model_copy(update=counted),
        }
        return record.model_copy(update=self.description() | changes)

    def __str__(self) -> str:
        place = f"{self.invocation.dataset} m={self.m} split {self.task.split.number}"
        held_back = ", with rows held back" * bool(self.task.held_back)
        return f"{self.entrant.name}, {place} seed {self.seed}{held_back}"

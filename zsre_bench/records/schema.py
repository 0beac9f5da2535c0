"""The record of one cell. It holds no dataset text, user name or absolute path."""

from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    AwareDatetime,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
)

from zsre_bench.config import Model
from zsre_bench.data.splits import SplitKind
from zsre_bench.metrics import Percent, Scores
from zsre_bench.records.invocation import Invocation
from zsre_bench.records.predictions import Predictions
from zsre_bench.tracks import TRACKS

FORMAT: Literal[2] = 2
# Raise this when a change to the core alters results: it is part of every key.
PROTOCOL = 1


def _known_track(name: str) -> str:
    if name not in TRACKS:
        raise ValueError(f"this zsre-bench has no track '{name}'")
    return name


Hash = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
TrackName = Annotated[str, AfterValidator(_known_track)]


class Traits(Model):
    """What a method declares about itself, for its leaderboard row and for `check`.

    `resources` names any extra data, or text that someone must write for each relation. A row has
    those of all its parts. `display_name` is the method's name in tables, such as "CE-DA".
    Only a method with `trains_on_unseen_names` is given those names before it is tested.
    `reads_relation_text` is false for a baseline, such as chance, that ignores the candidates.
    A `transductive` method scores all test sentences in one call, and is ranked apart.
    One that `reads_labels_together`, in one pass, may be swayed by their order.
    Only one that `reads_example_types` is given the types of an example's head and tail.
    """

    family: str = "prototype"
    resources: str = ""
    trains_on_unseen_names: bool = False
    reads_relation_text: bool = True
    transductive: bool = False
    reads_labels_together: bool = False
    reads_example_types: bool = False
    display_name: str = ""


class PartUsed(Model):
    """A built-in has a `version`, and any other plugin a `code_hash`. The source is provenance."""

    name: str
    source_hash: Hash
    version: int | None = None
    code_hash: Hash | None = None
    options: dict[str, JsonValue]

    @property
    def identity(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.code_hash or self.source_hash


class ModelUsed(Model):
    name: str
    revision: str

    @property
    def label(self) -> str:
        return f"{self.name}@{self.revision[:7]}"


class MethodUsed(Model):
    """`hash` is equal for the records of one leaderboard row.

    `stand_ins` gives, for a role, the paper's model in whose place the suite has another.
    `train_cap` is how many rows per relation it took, if it did not take all that were offered.
    """

    hash: Hash
    external: bool = False
    parts: tuple[PartUsed, ...] = ()
    models: dict[str, ModelUsed] = Field(default_factory=dict)
    stand_ins: dict[str, str] = Field(default_factory=dict)
    precision: str | None = None
    parameters: int | None = None
    train_cap: int | None = None
    traits: Traits


class DataUsed(Model):
    """The hashes are those of `Task`. A cap is rows per relation; none means all rows.

    `origin` is a hash of where a local dataset lay, which tells apart two that have one name.
    """

    hash: Hash
    common_hash: Hash
    dataset_hash: Hash | None = None
    origin: Hash | None = None
    split_kind: SplitKind
    splits_expected: int
    seeds_expected: tuple[int, ...] = Field((0,), min_length=1)
    test_relations: tuple[str, ...]
    test_labels: tuple[str, ...] = ()
    dev_relations: tuple[str, ...]
    train_cap: int | None
    test_cap: int | None
    dataset_rows: int
    train_rows: int
    dev_rows: int
    test_rows: int
    test_rows_with_seen_sentence: int
    test_rows_shortened: int = 0
    train_rows_held_back: int = 0


class Training(Model):
    """`loss` has, for each epoch of each stage, the mean loss over each tenth of its steps.

    `diagnostic_test_f1` shows what choosing on test data would give. Nothing is ranked by it.
    """

    loss: tuple[tuple[float, ...], ...] = ()
    dev_f1: tuple[float, ...] = ()
    chosen_epoch: int | None = None
    diagnostic_test_f1: tuple[float, ...] = ()


class Timing(Model):
    """The inference speed in each timed pass over one sample.

    `shared_device` marks passes taken while another cell ran on the same device. Methods that were
    timed `in_turns` have the same `taken`.
    """

    hardware: str
    engine: int
    sentences: int
    sentences_per_second: tuple[PositiveFloat, ...] = Field(min_length=1)
    prototype_seconds: NonNegativeFloat
    shared_device: bool
    in_turns: bool = False
    taken: AwareDatetime


class Costs(Model):
    """What the run that trained the cell measured. Its speed is the median of its passes."""

    hardware: str
    engine: int = 1
    shared_device: bool
    training_seconds: NonNegativeFloat
    prototype_seconds: NonNegativeFloat
    sentences_per_second: PositiveFloat
    timed_sentences: int
    peak_memory_mb: int
    peak_gpu_memory_mb: int | None


class TrackResult(Model):
    """A harder test's result, or the reason that it has none. `hash` covers its own rows.

    Format 1 kept figures without predictions. Nothing can check those, so they are not ranked.
    """

    hash: Hash
    figures: dict[str, Percent] = Field(default_factory=dict)
    predictions: Predictions | None = None
    obstacle: str = ""


class Record(Model):
    """`method` is the row's name, with any options that differ from the suite's.

    `terms` are the budget and the models that the suite gave. `timings` were taken after the run
    that `costs` describes.
    """

    format_version: Literal[1, 2] = FORMAT
    key: Hash
    suite: str
    dataset: str
    m: int
    split: int
    seed: int
    method: str
    scores: Scores
    command: str
    invocation: Invocation | None = None
    created: AwareDatetime
    protocol: int = PROTOCOL
    setup: MethodUsed
    terms: dict[str, JsonValue] = Field(default_factory=dict)
    data: DataUsed
    training: Training = Field(default_factory=Training)
    costs: Costs | None = None
    timings: tuple[Timing, ...] = ()
    versions: dict[str, str]
    predictions: Predictions
    tracks: dict[TrackName, TrackResult] = Field(default_factory=dict)

    @property
    def all_timings(self) -> list[Timing]:
        if (costs := self.costs) is None:
            return list(self.timings)
        first = Timing(
            hardware=costs.hardware,
            engine=costs.engine,
            sentences=costs.timed_sentences,
            sentences_per_second=(costs.sentences_per_second,),
            prototype_seconds=costs.prototype_seconds,
            shared_device=costs.shared_device,
            taken=self.created,
        )
        return [first, *self.timings]

    def with_results(
        self, tracks: dict[str, TrackResult] | None = None, timings: tuple[Timing, ...] = ()
    ) -> "Record":
        """Add tracks and timings, which never change the standard score.

        Each hardware keeps its newest timing, and its newest that was taken in turns.
        """
        added = {
            name: result
            for name, result in (tracks or {}).items()
            if result.predictions or result.obstacle or name not in self.tracks
        }
        ordered = sorted((*self.timings, *timings), key=lambda timing: timing.taken)
        newest = {(timing.hardware, timing.in_turns): timing for timing in ordered}
        changes = {
            "tracks": dict(sorted((self.tracks | added).items())),
            "timings": tuple(timing for _, timing in sorted(newest.items())),
        }
        return self.model_copy(update=changes)

    def joined(self, other: "Record") -> "Record":
        """With what another record of this key adds, provided that it is of the same model."""
        if other.predictions != self.predictions:
            return self
        return self.with_results(other.tracks | self.tracks_taken, other.timings)

    @property
    def tracks_taken(self) -> dict[str, TrackResult]:
        return {name: result for name, result in self.tracks.items() if result.predictions}

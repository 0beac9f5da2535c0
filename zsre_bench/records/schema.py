"""The record of one cell. It holds no dataset text, user name or absolute path."""

import base64
import sys
import zlib
from array import array
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, JsonValue, NonNegativeFloat, PositiveFloat

from zsre_bench.config import Model
from zsre_bench.data.splits import SplitKind
from zsre_bench.data.tracks import TrackName

# Raise this when a change to the core alters results: it is part of every key.
PROTOCOL = 1

Percent = Annotated[float, Field(ge=0, le=100)]
Hash = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class Traits(Model):
    """What a method declares about itself, for its leaderboard row and for `check`.

    `resources` names any extra data, or text that someone must write for each relation.
    Only a method with `trains_on_unseen_names` is given those names before it is tested.
    `reads_relation_text` is false for a baseline, such as chance, that ignores the candidates.
    """

    family: str = "prototype"
    resources: str = ""
    trains_on_unseen_names: bool = False
    reads_relation_text: bool = True


class PartUsed(Model):
    name: str
    source_hash: Hash
    options: dict[str, JsonValue]


class ModelUsed(Model):
    name: str
    revision: str


class MethodUsed(Model):
    """`hash` is equal for the records of one leaderboard row.

    `stand_ins` gives, for a role, the paper's model in whose place the suite has another.
    """

    hash: Hash
    external: bool = False
    parts: tuple[PartUsed, ...] = ()
    models: dict[str, ModelUsed] = Field(default_factory=dict)
    stand_ins: dict[str, str] = Field(default_factory=dict)
    precision: str | None = None
    parameters: int | None = None
    traits: Traits


class DataUsed(Model):
    """The hashes are those of `Task`. A cap is rows per relation; none means all rows."""

    hash: Hash
    common_hash: Hash
    split_kind: SplitKind
    splits_expected: int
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


class Scores(Model):
    precision: Percent
    recall: Percent
    f1: Percent


class Predictions(Model):
    """Positions in `test_relations`, for each test row: little-endian uint16, zlib, base64."""

    gold: str
    predicted: str

    @classmethod
    def pack(cls, gold: Sequence[int], predicted: Sequence[int]) -> "Predictions":
        def text(labels: Sequence[int]) -> str:
            content = _little_endian(array("H", labels)).tobytes()
            return base64.b64encode(zlib.compress(content, 9)).decode()

        return cls(gold=text(gold), predicted=text(predicted))

    def unpack(self) -> tuple[list[int], list[int]]:
        def labels(text: str) -> list[int]:
            return _little_endian(array("H", zlib.decompress(base64.b64decode(text)))).tolist()

        return labels(self.gold), labels(self.predicted)


class Training(Model):
    """`diagnostic_test_f1` shows what choosing on test data would give. Nothing is ranked by it."""

    dev_f1: tuple[float, ...] = ()
    chosen_epoch: int | None = None
    diagnostic_test_f1: tuple[float, ...] = ()


class Costs(Model):
    """`shared_device` marks timings taken while another cell ran on the same device."""

    hardware: str
    shared_device: bool
    training_seconds: NonNegativeFloat
    prototype_seconds: NonNegativeFloat
    sentences_per_second: PositiveFloat
    timed_sentences: int
    peak_memory_mb: int
    peak_gpu_memory_mb: int | None


class TrackResult(Model):
    """A harder test's figures, or the reason that it has none. `hash` covers its own rows."""

    hash: Hash
    figures: dict[str, Percent] = Field(default_factory=dict)
    obstacle: str = ""


class Record(Model):
    """`method` is the row's name, with any options that differ from the suite's."""

    format_version: Literal[1] = 1
    key: Hash
    suite: str
    dataset: str
    m: int
    split: int
    seed: int
    method: str
    scores: Scores
    command: str
    created: AwareDatetime
    protocol: int = PROTOCOL
    setup: MethodUsed
    data: DataUsed
    training: Training = Field(default_factory=Training)
    costs: Costs | None = None
    versions: dict[str, str]
    predictions: Predictions
    tracks: dict[TrackName, TrackResult] = Field(default_factory=dict)

    def with_tracks_of(self, other: "Record") -> "Record":
        """Only the tracks are taken over, so that adding one never changes the standard score."""
        return self.model_copy(
            update={"tracks": dict(sorted((self.tracks | other.tracks).items()))}
        )


def _little_endian(values: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        values.byteswap()
    return values

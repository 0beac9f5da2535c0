"""From records to leaderboard rows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median, stdev
from typing import TypeVar

from zsre_bench.data.tracks import TrackName
from zsre_bench.records.schema import Costs, Record

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

_SCORES = {"precision": "P", "recall": "R", "f1": "F1"}
#: The figures of each kind of table, with their headers. Rows are ranked by the last.
FIGURES: dict[TrackName | None, dict[str, str]] = {
    None: _SCORES,
    "generalized": {"seen": "Seen", "unseen": "Unseen", "harmonic": "Harmonic mean"},
    "rejection": {"auroc": "AUROC", "f1": "F1"},
    "transfer": _SCORES,
}


@dataclass(frozen=True, eq=False)
class Row:
    """Records that differ only in split and seed, oldest first.

    A figure that is not named is the one by which the row is ranked.
    """

    records: tuple[Record, ...]
    track: TrackName | None = None

    @property
    def newest(self) -> Record:
        return self.records[-1]

    @cached_property
    def data(self) -> tuple[tuple[int, str], ...]:
        """Each split with its data hash. Rows are comparable where this is equal."""
        return tuple(sorted({(record.split, record.data.hash) for record in self.records}))

    @property
    def setting(self) -> tuple[str, str, str, str, int, int]:
        """Equal for rows that may be compared on the splits that they share."""
        r = self.newest
        return r.suite, r.dataset, r.data.split_kind, self.track or "", r.m, -r.protocol

    @property
    def ranked_by(self) -> str:
        return list(FIGURES[self.track])[-1]

    @property
    def seeds(self) -> list[int]:
        return sorted({record.seed for record in self.records})

    @property
    def complete(self) -> bool:
        return {split for split, _ in self.data} >= set(range(self.newest.data.splits_expected))

    @cached_property
    def obstacle(self) -> str:
        """Why the row has no figures on its track."""
        return max(r.tracks[self.track].obstacle for r in self.records) if self.track else ""

    def by_split(self, figure: str = "") -> dict[int, float]:
        """The mean over seeds, for each split."""
        name = figure or self.ranked_by
        splits = grouped(self.records, lambda record: record.split)
        return {n: fmean(self._figure(r, name) for r in splits[n]) for n in sorted(splits)}

    def mean(self, figure: str = "") -> float:
        return fmean(self.by_split(figure).values())

    def deviation(self, figure: str = "") -> float | None:
        return stdev(self.by_split(figure).values()) if len(self.data) > 1 else None

    @cached_property
    def costs(self) -> Costs | None:
        """Median times on the most used hardware, and on an unshared device if there are any."""
        costs = [record.costs for record in self.records if record.costs]
        alone = [cost for cost in costs if not cost.shared_device]
        if not costs or self.track:
            return None
        costs = max(grouped(alone or costs, lambda cost: cost.hardware).values(), key=len)
        names = ("sentences_per_second", "training_seconds")
        return costs[0].model_copy(update={n: median(getattr(c, n) for c in costs) for n in names})

    @property
    def timed_on(self) -> str:
        """Equal for rows whose times compare; empty if the row has none."""
        return f"{self.costs.hardware}, {self.newest.setup.precision}" if self.costs else ""

    def _figure(self, record: Record, name: str) -> float:
        figures = record.tracks[self.track].figures if self.track else vars(record.scores)
        return float(figures[name])


def make_rows(records: Iterable[Record], track: TrackName | None = None) -> list[Row]:
    """One row for each name and precision: its newest complete revision, or else its newest."""
    ordered = sorted(records, key=lambda record: (record.created, record.key))
    shown = []
    for named in grouped(ordered, row_identity).values():
        revisions = grouped(named, revision_of)
        rows = [Row(_current(revision), track) for revision in revisions.values()]
        shown.append(max(rows, key=lambda row: (row.complete, row.newest.created)))
    return shown


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def row_identity(r: Record) -> Hashable:
    """Equal for the records that compete for one row."""
    return (r.suite, r.dataset, r.data.split_kind, r.m, r.method, r.setup.precision)


def revision_of(r: Record) -> Hashable:
    """Equal for the records of one row that may be averaged."""
    return (r.setup.hash, r.protocol, r.data.common_hash)


def _current(records: list[Record]) -> tuple[Record, ...]:
    """Drop the records that a later run of the same split, or of the same cell, outdates."""
    newest_data = {record.split: record.data.hash for record in records}
    cells = {(r.split, r.seed): r for r in records if r.data.hash == newest_data[r.split]}
    return tuple(sorted(cells.values(), key=lambda record: (record.created, record.key)))

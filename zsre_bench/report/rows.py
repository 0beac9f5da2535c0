"""From records to leaderboard rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import fmean, stdev

from zsre_bench import metrics
from zsre_bench.records.schema import Record
from zsre_bench.report.grouping import Facts, agreeing, grouped
from zsre_bench.report.times import Times, times_of
from zsre_bench.tracks import TRACKS

#: The figures of each kind of table, with their headers. Rows are ranked by the last.
FIGURES: dict[str | None, Mapping[str, str]] = {
    None: metrics.HEADERS,
    **{name: track.headers for name, track in TRACKS.items()},
}


@dataclass(frozen=True, eq=False)
class Row:
    """Records that differ only in split and seed, oldest first.

    A figure that is not named is the one by which the row is ranked.
    """

    records: tuple[Record, ...]
    track: str | None = None

    @property
    def newest(self) -> Record:
        return self.records[-1]

    @cached_property
    def data(self) -> tuple[tuple[int, str, tuple[int, ...]], ...]:
        """Each split with its data hash and its seeds. Rows are comparable where this is equal."""
        splits = sorted(grouped(self.records, lambda record: record.split).items())
        return tuple((n, own[0].data.hash, tuple(sorted(r.seed for r in own))) for n, own in splits)

    @property
    def splits(self) -> list[int]:
        return [split for split, *_ in self.data]

    @property
    def seeds(self) -> list[int]:
        return sorted({record.seed for record in self.records})

    @property
    def setting(self) -> tuple[str, str, str, str, int, int, bool]:
        """Equal for rows that may be compared on the splits that they share, if `terms` agree."""
        r, track = self.newest, self.track or ""
        return r.suite, r.dataset, r.data.split_kind, track, r.m, -r.protocol, self.has_other_seeds

    @cached_property
    def terms(self) -> Facts:
        return {name: value for record in self.records for name, value in record.terms.items()}

    @cached_property
    def revision(self) -> Facts:
        return {name: value for r in self.records for name, value in revision_of(r).items()}

    @property
    def has_other_seeds(self) -> bool:
        return not set(self.seeds) <= set(self.newest.data.seeds_expected)

    @cached_property
    def complete(self) -> bool:
        """Whether it has each of its suite's seeds, and no other, on each of its suite's splits."""
        data = self.newest.data
        expected = product({*range(data.splits_expected), *self.splits}, data.seeds_expected)
        return set(expected) == {(record.split, record.seed) for record in self.records}

    @cached_property
    def unranked_because(self) -> str:
        if self.has_other_seeds:
            return "not the suite's seeds"
        if (
            self.track
            and not self.obstacle
            and not all(self.track in r.tracks_taken for r in self.records)
        ):
            return "recorded without predictions"
        return "" if self.complete else "incomplete"

    @property
    def ranked_by(self) -> str:
        return list(FIGURES[self.track])[-1]

    @cached_property
    def obstacle(self) -> str:
        """Why the row has no figures on its track."""
        return max(r.tracks[self.track].obstacle for r in self.records) if self.track else ""

    def by_split(self, figure: str = "") -> dict[int, float]:
        """The mean over seeds, for each split."""
        return self._means("split", figure or self.ranked_by)

    def by_seed(self) -> dict[int, float]:
        return self._means("seed", self.ranked_by)

    def mean(self, figure: str = "") -> float:
        return fmean(self.by_split(figure).values())

    def deviation(self, figure: str = "") -> float | None:
        return stdev(self.by_split(figure).values()) if len(self.data) > 1 else None

    @cached_property
    def times(self) -> Times | None:
        return None if self.track else times_of(self.records)

    @property
    def timed_on(self) -> str:
        """Equal for rows whose times compare; empty if the row has none."""
        return f"{self.times.hardware}, {self.newest.setup.precision}" if self.times else ""

    def _means(self, field: str, figure: str) -> dict[int, float]:
        groups = grouped(self.records, lambda record: int(getattr(record, field)))
        return {n: fmean(self._figure(r, figure) for r in groups[n]) for n in sorted(groups)}

    def _figure(self, record: Record, name: str) -> float:
        figures = record.tracks[self.track].figures if self.track else vars(record.scores)
        return float(figures[name])


def make_rows(records: Iterable[Record], track: str | None = None) -> list[Row]:
    """For each name and precision, the rows of its newest complete revision, or else its newest."""
    newest_first = sorted(records, key=_age, reverse=True)
    shown = []
    for named in grouped(newest_first, row_identity).values():
        revisions = [_rows(own, track) for own in agreeing(named, revision_of)]
        shown += max(revisions, key=lambda rows: rows[0].complete)
    return shown


def row_identity(r: Record) -> Hashable:
    """Equal for the records that compete for one row."""
    return (r.suite, r.dataset, r.data.split_kind, r.m, r.method, r.setup.precision)


def revision_of(r: Record) -> Facts:
    """Records may be averaged, or share a line, only if these agree."""
    rows = {"rows": r.data.dataset_hash} if r.data.dataset_hash else {}
    return {"method": r.setup.hash, "protocol": r.protocol, "data": r.data.common_hash, **rows}


def _rows(newest_first: Sequence[Record], track: str | None) -> list[Row]:
    """The row of the suite's seeds and, if others were run, a second row of all.

    A later run of the same split, or of the same cell, outdates the earlier.
    """
    ordered = newest_first[::-1]
    newest_data = {record.split: record.data.hash for record in ordered}
    cells = {(r.split, r.seed): r for r in ordered if r.data.hash == newest_data[r.split]}
    every = tuple(sorted(cells.values(), key=_age))
    declared = tuple(r for r in every if r.seed in every[-1].data.seeds_expected)
    return [Row(own, track) for own in ([every] if declared == every else [declared, every]) if own]


def _age(record: Record) -> tuple[object, ...]:
    return record.created, record.key, len(record.tracks_taken), len(record.timings)

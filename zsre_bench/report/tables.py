"""Which rows may be ranked together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from zsre_bench.data.tracks import TRACKS, TrackName
from zsre_bench.hashing import digest
from zsre_bench.records.schema import Record
from zsre_bench.report.comparison import Difference, difference
from zsre_bench.report.rows import Row, grouped, make_rows, revision_of, row_identity

_KINDS = {"standard": "standard", "seeded": "seeded (not standard)", "tuning": "tuning (not test)"}


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of one suite, dataset, track, m, protocol and set of splits and rows, best first."""

    rows: tuple[Row, ...]

    @property
    def sample(self) -> Record:
        return self.rows[0].newest

    @property
    def track(self) -> TrackName | None:
        return self.rows[0].track

    @property
    def ranked(self) -> bool:
        return self.rows[0].complete

    @property
    def splits(self) -> list[int]:
        return [split for split, _ in self.rows[0].data]

    @property
    def heading(self) -> str:
        kind, plural = _KINDS[self.sample.data.split_kind], "s" * (len(self.splits) > 1)
        text = f"m = {self.sample.m}, {kind} split{plural} {', '.join(map(str, self.splits))}"
        text = f"{self.track.capitalize()} track, {text}" if self.track else text
        return text if self.ranked else f"{text} (incomplete, not ranked)"

    @cached_property
    def by_name(self) -> dict[str, Row]:
        """Of two rows that differ only in precision, the older has it added to its name."""
        names: dict[str, Row] = {}
        for row in sorted(self.rows, key=lambda row: row.newest.created, reverse=True):
            name, precision = row.newest.method, row.newest.setup.precision
            names[f"{name}, {precision}" if name in names else name] = row
        return dict(sorted(names.items(), key=lambda item: _order(item[1])))


def make_tables(records: Iterable[Record]) -> list[Table]:
    """The standard tables, and those of each track that some record has."""
    records = list(records)
    rows = make_rows(r for r in records if not r.data.train_rows_held_back)
    shown = {row_identity(row.newest): revision_of(row.newest) for row in rows}
    current = [r for r in records if shown.get(row_identity(r), revision_of(r)) == revision_of(r)]
    for track in TRACKS:
        rows += make_rows(_on_track(current, track), track)
    tables = grouped(rows, lambda row: (row.setting, not row.complete, row.data))
    return [Table(tuple(sorted(tables[key], key=_order))) for key in sorted(tables)]


def by_board(tables: Iterable[Table]) -> list[list[Table]]:
    """The tables of each suite and dataset."""
    return list(grouped(tables, lambda t: (t.sample.suite, t.sample.dataset)).values())


def main_tables(tables: Iterable[Table]) -> list[Table]:
    """For each m, the ranked test table that has the most rows."""
    tested = [t for t in tables if t.sample.data.split_kind != "tuning"]
    by_m = grouped((t for t in tested if t.ranked and not t.track), lambda table: table.sample.m)
    return [max(by_m[m], key=lambda table: len(table.rows)) for m in sorted(by_m)]


def leads(rows: Sequence[Row]) -> list[Difference | None]:
    """Each row's lead over the next, where its interval excludes zero."""
    gaps = [difference(row, below) for row, below in pairwise(rows)]
    return [gap if gap and gap.resolved else None for gap in (*gaps, None)][: len(rows)]


def _on_track(records: Iterable[Record], track: TrackName) -> Iterator[Record]:
    """The records that have the track, with its rows counted as part of their data."""
    for record in records:
        if result := record.tracks.get(track):
            data = record.data.model_copy(update={"hash": digest(record.data.hash, result.hash)})
            yield record.model_copy(update={"data": data})


def _order(row: Row) -> tuple[float, str]:
    return (1 if row.obstacle else -row.mean(), row.newest.method)

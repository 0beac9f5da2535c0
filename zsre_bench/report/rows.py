"""From records to leaderboard rows, and which rows may be ranked together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median, stdev
from typing import Literal, TypeVar

from zsre_bench.config import Model
from zsre_bench.records.schema import Costs, Record, Traits

Metric = Literal["precision", "recall", "f1"]
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Summary(Model):
    """A row's figures. Deviations are over splits, and need two of them."""

    suite: str
    dataset: str
    m: int
    method: str
    split_kind: str
    splits: int
    seeds: int
    complete: bool
    external: bool
    precision: float
    recall: float
    f1: float
    precision_sd: float | None
    recall_sd: float | None
    f1_sd: float | None
    f1_by_split: dict[int, float]
    sentences_per_second: float | None
    training_seconds: float | None
    shared_device: bool
    hardware: str | None
    number_format: str | None
    parameters: int | None
    traits: Traits


@dataclass(frozen=True)
class Row:
    """Records that differ only in split and seed, oldest first."""

    records: tuple[Record, ...]

    @property
    def newest(self) -> Record:
        return self.records[-1]

    @cached_property
    def data(self) -> tuple[tuple[int, str], ...]:
        """Each split with its data hash. Rows are comparable where this is equal."""
        return tuple(sorted({(record.split, record.data.hash) for record in self.records}))

    @property
    def complete(self) -> bool:
        return {split for split, _ in self.data} >= set(range(self.newest.data.splits_expected))

    def by_split(self, metric: Metric = "f1") -> dict[int, float]:
        """The mean over seeds, for each split."""
        splits = grouped(self.records, lambda record: record.split)
        return {n: fmean(getattr(r.scores, metric) for r in splits[n]) for n in sorted(splits)}

    @cached_property
    def summary(self) -> Summary:
        record, costs = self.newest, self._comparable_costs()
        precision, recall, f1 = (self.by_split(name) for name in ("precision", "recall", "f1"))
        return Summary(
            suite=record.suite,
            dataset=record.dataset,
            m=record.m,
            method=record.method,
            split_kind=record.data.split_kind,
            splits=len(f1),
            seeds=len({record.seed for record in self.records}),
            complete=self.complete,
            external=record.setup.external,
            precision=fmean(precision.values()),
            recall=fmean(recall.values()),
            f1=fmean(f1.values()),
            precision_sd=_deviation(precision),
            recall_sd=_deviation(recall),
            f1_sd=_deviation(f1),
            f1_by_split=f1,
            sentences_per_second=median(c.sentences_per_second for c in costs) if costs else None,
            training_seconds=median(c.training_seconds for c in costs) if costs else None,
            shared_device=any(c.shared_device for c in costs),
            hardware=costs[0].hardware if costs else None,
            number_format=record.setup.precision,
            parameters=record.setup.parameters,
            traits=record.setup.traits,
        )

    def _comparable_costs(self) -> list[Costs]:
        """Those from the most used hardware, and from an unshared device if there are any."""
        costs = [record.costs for record in self.records if record.costs]
        alone = [cost for cost in costs if not cost.shared_device]
        return max(grouped(alone or costs, lambda c: c.hardware).values(), key=len, default=[])


@dataclass(frozen=True)
class Table:
    """Rows of one suite, dataset, m, protocol and set of splits and test rows, best first."""

    rows: tuple[Row, ...]

    @property
    def sample(self) -> Record:
        return self.rows[0].newest

    @property
    def by_name(self) -> dict[str, Summary]:
        """Of two rows that differ only in precision, the older has it added to its name."""
        named: dict[str, Summary] = {}
        for row in sorted(self.rows, key=lambda row: row.newest.created, reverse=True):
            s = row.summary
            named[f"{s.method}, {s.number_format}" if s.method in named else s.method] = s
        return dict(sorted(named.items(), key=lambda item: (-item[1].f1, item[0])))

    @property
    def ranked(self) -> bool:
        return all(row.complete for row in self.rows)


def make_rows(records: Iterable[Record]) -> list[Row]:
    """One row for each name and precision: its newest complete revision, or else its newest."""
    ordered = sorted(records, key=lambda record: (record.created, record.key))
    shown = []
    for named in grouped(ordered, row_identity).values():
        revisions = grouped(named, lambda r: (r.setup.hash, r.protocol, r.data.common_hash))
        rows = [_current(revision) for revision in revisions.values()]
        shown.append(max(rows, key=lambda row: (row.complete, row.newest.created)))
    return shown


def make_tables(records: Iterable[Record]) -> list[Table]:
    def place(row: Row) -> tuple[object, ...]:
        r = row.newest
        return (r.suite, r.dataset, r.data.split_kind, r.m, not row.complete, -r.protocol, row.data)

    tables = grouped(make_rows(records), place)
    return [
        Table(tuple(sorted(tables[key], key=lambda row: (-row.summary.f1, row.summary.method))))
        for key in sorted(tables)
    ]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def row_identity(r: Record) -> Hashable:
    """Equal for the records that compete for one row."""
    return (r.suite, r.dataset, r.data.split_kind, r.m, r.method, r.setup.precision)


def _current(records: list[Record]) -> Row:
    """Drop the records that a later run of the same split, or of the same cell, outdates."""
    newest_data = {record.split: record.data.hash for record in records}
    cells = {(r.split, r.seed): r for r in records if r.data.hash == newest_data[r.split]}
    return Row(tuple(sorted(cells.values(), key=lambda record: (record.created, record.key))))


def _deviation(by_split: dict[int, float]) -> float | None:
    return stdev(by_split.values()) if len(by_split) > 1 else None

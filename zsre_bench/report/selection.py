"""Finding the rows or the cell that a user names."""

from collections.abc import Callable, Iterable, Sequence

from zsre_bench.errors import UserError, unknown
from zsre_bench.records.schema import Record
from zsre_bench.report.names import display_name
from zsre_bench.report.rows import Row
from zsre_bench.report.tables import Table


def having(
    tables: Sequence[Table], noun: str, wanted: Iterable[object], value: Callable[[Table], object]
) -> list[Table]:
    """The tables with any of the wanted values, or all if none is wanted."""
    names = [str(each) for each in wanted if each is not None]
    present = {str(value(table)) for table in tables}
    for name in names:
        if name not in present:
            raise unknown(noun, name, present)
    return [table for table in tables if not names or str(value(table)) in names]


def select_tables(
    tables: Sequence[Table], suite: str | None, dataset: str | None, m: Iterable[int | None]
) -> list[Table]:
    tables = having(tables, "suite", [suite], lambda table: table.sample.suite)
    tables = having(tables, "dataset", [dataset], lambda table: table.sample.dataset)
    return having(tables, "m", m, lambda table: table.sample.m)


def select_rows(
    tables: Sequence[Table], method: str, suite: str | None, dataset: str | None, m: int | None
) -> list[Row]:
    """By the row's name, its display name, or its method's if only one row has that method."""
    named = [pair for t in select_tables(tables, suite, dataset, [m]) for pair in t.by_name.items()]
    rows = [row for name, row in named if name == method]
    if rows := rows or [row for name, row in named if display_name(row.newest, name) == method]:
        return rows
    variants = [(name, row) for name, row in named if name.startswith(f"{method} (")]
    if len({name for name, _ in variants}) == 1:
        return [row for _, row in variants]
    raise unknown("row", method, {name for name, _ in named})


def select_record(
    rows: Sequence[Row], split: int | None, seed: int | None, *, tuning: bool
) -> Record:
    """The first that fits, provided that all of them are of one row."""
    records = [
        record
        for row in rows
        for record in row.records
        if not row.track and (record.data.split_kind == "tuning") == tuning
        if split in (None, record.split) and seed in (None, record.seed)
    ]
    if not records:
        raise UserError("That row has no such cell. Check --split, --seed and --tuning.")
    flags = dict.fromkeys(f"--suite {r.suite} --dataset {r.dataset} --m {r.m}" for r in records)
    if len(flags) > 1:
        raise UserError(f"That method has several rows. Choose one: {'; '.join(flags)}.")
    return min(records, key=lambda record: (record.split, record.seed))

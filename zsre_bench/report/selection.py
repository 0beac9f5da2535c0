"""Finding the rows or the cell that a user names."""

from collections.abc import Sequence

from zsre_bench.errors import UserError, unknown
from zsre_bench.records.schema import Record
from zsre_bench.report.rows import Row
from zsre_bench.report.tables import Table


def select_rows(
    tables: Sequence[Table], method: str, suite: str | None, dataset: str | None, m: int | None
) -> list[Row]:
    for field, wanted in (("suite", suite), ("dataset", dataset), ("m", m)):
        if wanted is not None:
            present = {str(getattr(table.sample, field)) for table in tables}
            if str(wanted) not in present:
                raise unknown(field, str(wanted), present)
            tables = [table for table in tables if getattr(table.sample, field) == wanted]
    if rows := [table.by_name[method] for table in tables if method in table.by_name]:
        return rows
    raise unknown("row", method, {name for table in tables for name in table.by_name})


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

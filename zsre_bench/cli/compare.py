"""`compare`: the difference between two methods."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from typer import Option

from zsre_bench.cli import console, options
from zsre_bench.cli.report import Added, Method, OnlyDataset, OnlyM, OnlySuite, open_stores
from zsre_bench.errors import UserError

if TYPE_CHECKING:
    from zsre_bench.report.comparison import Difference
    from zsre_bench.report.rows import Row


class _Comparison(NamedTuple):
    row: Row
    other: Row
    over_splits: Difference
    over_relations: Difference | None

    @property
    def has_stand_in(self) -> bool:
        return any(row.newest.setup.stand_ins for row in (self.row, self.other))

    @property
    def unranked_because(self) -> str:
        return self.row.unranked_because or self.other.unranked_because


def compare(
    first: Method,
    second: Method,
    suite: OnlySuite = None,
    dataset: OnlyDataset = None,
    m: OnlyM = None,
    out: options.Out = options.RESULTS,
    add: Added = None,
    format: Annotated[Literal["table", "json"], Option(help="What to print.")] = "table",
) -> None:
    """Give the paired difference of two methods, with 95% intervals over splits and relations."""
    from zsre_bench.report.board import read_tables
    from zsre_bench.report.comparison import difference, difference_over_relations, unequal_terms
    from zsre_bench.report.selection import select_rows

    tables = read_tables(open_stores(out, add))
    ours, theirs = (select_rows(tables, name, suite, dataset, m) for name in (first, second))
    first, second = _with_settings(first, ours[0]), _with_settings(second, theirs[0])
    pairs = [
        (row, other, gap)
        for row in ours
        for other in theirs
        if row.setting == other.setting and (gap := difference(row, other))
    ]
    gaps = [(row, other, gap) for row, other, gap in pairs if not unequal_terms(row, other)]
    if pairs and not gaps:
        terms = ", ".join(unequal_terms(*pairs[0][:2]))
        raise UserError(
            f"'{first}' and '{second}' ran under different versions of their suite, which differ "
            f"in {terms}. Run both again."
        )
    if not gaps:
        raise UserError(
            f"'{first}' and '{second}' share no split of one suite, with the same data and seeds."
        )
    comparisons = [
        _Comparison(row, other, gap, difference_over_relations(row, other))
        for row, other, gap in gaps
    ]
    if format == "json":
        entries = [_entry(first, second, each) for each in comparisons]
        print(json.dumps(entries, indent=1), file=console.data_output())
    else:
        headers = ["Board", "Figure", "Over", "Difference [95% interval]", "p", "Lead", "By split"]
        lines = [line for each in comparisons for line in _lines(first, second, each)]
        console.print_table(f"{first} less {second}", headers, lines)
        if any(each.has_stand_in for each in comparisons):
            console.out.print("‡ One of the two, or both, ran with a stand-in for a paper's model.")


def _with_settings(name: str, row: Row) -> str:
    """A variant that was named by its method alone must not pass for that method."""
    return row.newest.method if row.newest.method.startswith(f"{name} (") else name


def _lines(first: str, second: str, comparison: _Comparison) -> Iterator[list[str]]:
    from zsre_bench.report import formatting as show
    from zsre_bench.report.rows import FIGURES

    def verdict(gap: Difference) -> list[str]:
        p = gap.p_value
        return [
            show.difference(gap),
            show.MISSING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
            (first if gap.mean > 0 else second) if gap.resolved else "unresolved",
        ]

    row, _, splits, relations = comparison
    record, figure = row.newest, FIGURES[row.track][row.ranked_by]
    yield [
        f"{record.dataset}, {record.suite}, m = {record.m}" + " ‡" * comparison.has_stand_in,
        f"{row.track} {figure}" if row.track else figure,
        f"{splits.units} {record.data.split_kind} split{'s' * (splits.units > 1)}"
        + f", {len(row.seeds)} seeds" * (len(row.seeds) > 1)
        + f" ({comparison.unranked_because})" * bool(comparison.unranked_because),
        *verdict(splits),
        " ".join(f"{each:+.1f}" for each in splits.by_split.values()),
    ]
    if relations:
        yield ["", "", f"{relations.units} relations", *verdict(relations), ""]


def _entry(first: str, second: str, comparison: _Comparison) -> dict[str, object]:
    row, other, splits, relations = comparison
    record = row.newest
    return {
        "first": first,
        "second": second,
        "suite": record.suite,
        "dataset": record.dataset,
        "m": record.m,
        "split_kind": record.data.split_kind,
        "track": row.track,
        "figure": row.ranked_by,
        "seeds": row.seeds,
        "unranked_because": comparison.unranked_because or None,
        "stand_ins": {first: record.setup.stand_ins, second: other.newest.setup.stand_ins},
        "difference": splits.mean,
        "by_split": splits.by_split,
        "over_splits": _interval(splits),
        "over_relations": _interval(relations),
    }


def _interval(gap: Difference | None) -> dict[str, float | None] | None:
    if gap is None or gap.interval is None:
        return None
    low, high = gap.interval
    return {"units": gap.units, "low": low, "high": high, "p": gap.p_value}

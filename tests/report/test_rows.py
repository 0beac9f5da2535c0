import pytest
from support import make_record

from zsre_bench.report.rows import make_rows
from zsre_bench.report.tables import make_tables


def both_splits(method="a", **changes):
    return [make_record(method, split, **changes) for split in (0, 1)]


def test_seeds_are_averaged_before_splits():
    cells = [(0, 0, 10), (0, 1, 30), (1, 0, 50), (1, 1, 70)]
    [row] = make_rows(make_record("a", *cell, seeds=[0, 1]) for cell in cells)
    assert row.complete
    assert (row.mean(), row.deviation()) == pytest.approx((40, 800**0.5))


def test_each_splits_best_seed_is_never_ranked():
    lucky = [make_record("lucky", 0, 0, 90), make_record("lucky", 1, 2, 90)]
    extra = [*both_splits("extra", f1=10), make_record("extra", 1, 2, 90)]
    tables = make_tables(lucky + extra + both_splits("plain", f1=20))
    [ranked] = (table for table in tables if table.ranked)
    assert {name: row.mean() for name, row in ranked.by_name.items()} == {"plain": 20, "extra": 10}
    assert "lucky" in {name for table in tables for name in table.by_name}


def test_a_row_needs_each_declared_seed_on_every_split():
    cells = [(0, 0), (0, 1), (1, 0)]
    [row] = make_rows(make_record("a", *cell, seeds=[0, 1]) for cell in cells)
    assert row.unranked_because == "incomplete"


@pytest.mark.parametrize("change", [{"revision": "1"}, {"data": "1"}])
def test_the_newest_complete_revision_is_shown_and_none_mix(change):
    old, new = both_splits(f1=10), both_splits(f1=90, minute=1, **change)
    assert [row.mean() for row in make_rows(old + new[:1])] == [10]
    assert [row.mean() for row in make_rows(new + old)] == [90]
    assert [len(row.data) for row in make_rows([old[0], new[1]])] == [1]


def test_only_complete_rows_of_the_same_data_and_splits_are_ranked_together():
    records = both_splits("a", f1=10) + both_splits("b", f1=20) + [make_record("partial")]
    records += both_splits("other data", data="1") + both_splits("tuned", kind="tuning")
    tables = {(tuple(t.by_name), t.ranked) for t in make_tables(records)}
    assert tables == {
        (("b", "a"), True),
        (("partial",), False),
        (("other data",), True),
        (("tuned",), True),
    }

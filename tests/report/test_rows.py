import pytest
from support import make_record

from zsre_bench.report.rows import make_rows
from zsre_bench.report.tables import make_tables


def both_splits(method="a", **changes):
    return [make_record(method, split, **changes) for split in (0, 1)]


def test_seeds_are_averaged_before_splits():
    records = [make_record(f1=10), make_record(seed=1, f1=30), make_record(split=1, f1=60)]
    [row] = make_rows(records)
    assert (row.mean(), row.deviation()) == pytest.approx((40, 800**0.5))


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


def test_times_come_from_one_hardware_and_from_unshared_devices():
    records = [make_record(seed=seed, speed=1, shared=True) for seed in (3, 4, 5)]
    assert make_rows(records)[0].costs.shared_device
    records += [*both_splits(speed=100), make_record(seed=1, speed=9000, hardware="a GPU")]
    row = make_rows(records)[0].costs
    assert (row.sentences_per_second, row.hardware, row.shared_device) == (100, "a CPU", False)

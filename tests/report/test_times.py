from math import exp, log

import pytest
from scipy.stats import ttest_1samp
from support import make_record

from zsre_bench.records.schema import Timing
from zsre_bench.report.times import times_of


def timed(record, speeds, minute, hardware="a CPU", engine=1, in_turns=False):
    timing = Timing(
        hardware=hardware,
        engine=engine,
        sentences=1,
        sentences_per_second=speeds,
        prototype_seconds=0,
        shared_device=False,
        in_turns=in_turns,
        taken=f"2027-01-02T00:{minute:02}:00Z",
    )
    return record.with_results(timings=(timing,))


def test_times_come_from_one_hardware_and_from_unshared_devices():
    records = [make_record(seed=seed, speed=1, shared=True) for seed in (3, 4, 5)]
    assert times_of(records).shared_device
    records += [make_record(), make_record(split=1), make_record(speed=9000, hardware="a GPU")]
    times = times_of(records)
    assert (times.sentences_per_second, times.hardware, times.shared_device) == (
        100,
        "a CPU",
        False,
    )
    assert times_of(records, preferred=["a GPU"]).sentences_per_second == 9000


def test_training_time_is_not_carried_over_to_other_hardware():
    times = times_of([timed(make_record(), [5], 0, "a GPU")])
    assert (times.hardware, times.sentences_per_second, times.training_seconds) == (
        "a GPU",
        5,
        None,
    )


def test_the_newest_engine_counts_and_then_the_latest_turns():
    first = timed(timed(make_record(), [10], 1, in_turns=True), [20], 2)
    second = timed(make_record(split=1), [40], 0, in_turns=True)
    assert times_of([first, second]).sentences_per_second == 10
    assert times_of([first, timed(second, [80], 3, engine=2)]).sentences_per_second == 80


def test_the_interval_is_over_cells_or_else_over_one_cells_passes():
    speeds = [90, 100, 125]
    expected = [exp(end) for end in ttest_1samp(list(map(log, speeds)), 0).confidence_interval()]
    cells = [timed(make_record(split=n), [x - 9, x, x + 1], 0) for n, x in enumerate(speeds)]
    assert times_of(cells).interval == pytest.approx(expected, rel=1e-5)
    assert times_of([timed(make_record(), speeds, 0)]).interval == pytest.approx(expected, rel=1e-5)
    assert times_of([make_record()]).interval is None


def test_a_later_run_on_other_hardware_does_not_displace_times_taken_in_turns():
    record = timed(timed(make_record(), [10], 1, in_turns=True), [20], 2, "a GPU")
    assert times_of([record]).sentences_per_second == 10
    assert times_of([record], preferred=["a GPU"]).sentences_per_second == 20
    assert times_of([timed(record, [30], 3, "a GPU", in_turns=True)]).sentences_per_second == 30

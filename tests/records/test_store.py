from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from support import make_record

from zsre_bench.records.predictions import Predictions
from zsre_bench.records.store import Store


@given(st.lists(st.integers(0, 9999)))
def test_predictions_survive_packing(labels):
    assert Predictions.pack(labels, labels[::-1]).unpack() == (labels, labels[::-1])


def test_truncated_and_foreign_files_are_named_and_skipped(write, caplog):
    store, record = Store(Path("results")), make_record()
    whole = store.save(record).read_text()
    bad = {
        "cut.json": whole[:200],
        "foreign.json": '{"accuracy": 1}',
        "binary.json": b"\x80\x04\xff",
        "nan.json": whole.replace('"f1": 50.0', '"f1": NaN'),
        "newer.json": whole.replace('"format_version": 2', '"format_version": 3'),
    }
    for name, content in bad.items():
        write(f"results/{name}", content)
    assert store.records() == [record]
    assert all(name in caplog.text for name in bad)
    assert "newer than this zsre-bench" in caplog.text


def test_a_name_cannot_lead_out_of_the_folder():
    path = Store(Path("results")).save(make_record("../../x", dataset="../y"))
    assert path.resolve().parent == Path("results/records/small/y").resolve()

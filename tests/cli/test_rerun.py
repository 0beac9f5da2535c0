import shutil
from itertools import groupby
from pathlib import Path

import pytest
from support import COUNT, board, edit_json, edit_text, record_files, steps, trivial

import zsre_bench
from zsre_bench.engine.device import Device
from zsre_bench.metrics import macro_scores
from zsre_bench.records.predictions import Predictions
from zsre_bench.records.store import Store, read_record

RETURN = "return features @ self.weights"


@pytest.fixture
def common(suite):
    shutil.copy(suite, "tiny.yaml")
    return {"m": 5, "suite": "tiny.yaml", "plugins": "plugins"}


WORDS = ["--m", 5, "--suite", "tiny.yaml", "--plugins", "plugins"]


def test_time_takes_turns_and_changes_nothing_but_times(cli, common):
    for name in "ab":
        mark = f"len(examples) == 2 and open('turns', 'a').write('{name}')"
        edit_text(trivial(name, COUNT), RETURN, f"{mark}; {RETURN}")
    before = zsre_bench.run(["a", "b"], **common)
    shutil.rmtree(".cache/models")
    Path("turns").unlink()
    result = cli("time", "--methods", "a,b,alignre", "--rounds", 4, *WORDS)
    assert "".join(name for name, _ in groupby(Path("turns").read_text())) == "ab" * 5
    assert "'alignre' has no record" in result.err
    after = Store(Path("results")).records()
    assert [r.model_copy(update={"timings": ()}) for r in after] == before
    assert steps() == 4
    for row in board(cli):
        assert row["timed_in_turns"]
        speeds = [row[f"sentences_per_second{end}"] for end in ("_low", "", "_high")]
        assert speeds == sorted(set(speeds))
    assert cli("leaderboard", "--check").code == 0


def test_time_needs_a_finished_cell(cli, common):
    trivial()
    result = cli("time", "--methods", "trivial", *WORDS)
    assert (result.code, "Run them first" in result.err) == (2, True)


@pytest.mark.parametrize("kept", [True, False])
def test_a_run_on_other_hardware_times_that_hardware_and_trains_nothing(
    cli, common, monkeypatch, kept
):
    trivial(body=COUNT)
    [first] = zsre_bench.run("trivial", **common)
    if not kept:
        shutil.rmtree(".cache/models")
    monkeypatch.setattr(Device, "hardware", lambda _: "another machine")
    assert "1 to be timed" in cli("run", "--methods", "trivial", *WORDS, "--dry-run").out
    [second] = zsre_bench.run("trivial", **common)
    [row] = board(cli)
    assert (row["hardware"], row["training_seconds"], steps()) == ("another machine", None, 2)
    assert (second.predictions, second.costs) == (first.predictions, first.costs)
    assert zsre_bench.run("trivial", **common) == [second]


def forge(content):
    """Perfect predictions with the figures to match, which no reading could catch."""
    gold, _ = Predictions(**content["predictions"]).unpack()
    content["predictions"] = Predictions.pack(gold, gold).model_dump()
    content["scores"] = macro_scores(gold, gold, 5).model_dump()


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        (lambda record: None, 0, "Verified: the same results"),
        (forge, 1, "the results differ"),
        (lambda record: record["scores"].update(f1=99), 1, "its f1 is 99"),
        (lambda record: record.update(seed=1), 1, "differ in: key"),
        (lambda record: record["terms"].update(epochs=9), 1, "differ in: budget"),
        (lambda record: trivial(body="edited = True"), 1, "method's code"),
        (lambda record: record.update(invocation=None), 2, "another codebase"),
    ],
)
def test_verify_runs_the_cell_again_and_writes_nothing(cli, common, change, code, message):
    trivial(body=COUNT)
    zsre_bench.run("trivial", tracks="rejection", settings={"trivial.rate": 0.2}, **common)
    [path] = record_files()
    edit_json(path, change)
    before = path.read_bytes()
    result = cli("verify", path, "--plugins", "plugins")
    assert (result.code, message in result.out + result.err) == (code, True)
    assert (record_files(), path.read_bytes()) == ([path], before)
    assert code or (steps() == 4 and "rejection auroc" in result.out)


def test_verify_allows_only_the_tolerance_that_it_is_given(cli, common):
    trivial()
    [record] = zsre_bench.run("trivial", **common)
    edit_json(path := record_files()[0], forge)
    gap = 100 - min(record.scores.model_dump().values())
    assert read_record(path).scores.f1 == 100
    codes = [
        cli("verify", path, "--plugins", "plugins", "--tolerance", gap + d).code for d in (-1, 1)
    ]
    assert codes == [1, 0]

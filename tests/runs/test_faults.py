"""Real processes, interrupted and broken in real ways."""

import json
import os
import random
import re
import resource
import signal
import time
from pathlib import Path

import psutil
import pytest
from support import finish, record_files, start, trivial, wait_until

import zsre_bench
from zsre_bench.records.store import Store

HOLD = "Path('held').write_text(str(os.getpid())); time.sleep(600)"


@pytest.fixture
def grid(suite):
    def grid(*words, methods="trivial"):
        return ["run", "--methods", methods, "--plugins", "plugins", "--suite", suite, *words]

    return grid


def predictions(out):
    return {r.key: r.predictions for r in Store(Path(out)).records()}


def scores(cli, out):
    rows = json.loads(cli("leaderboard", "--out", out, "--format", "json").out)
    return [[row[key] for key in ("m", "splits", "seeds", "precision", "by_split")] for row in rows]


@pytest.mark.system
def test_200_cells_killed_20_times_end_as_an_undisturbed_grid(cli, grid, suite):
    trivial()
    words = grid("--m", 2, 3, 4, 5, "--splits", *range(10), "--seeds", *range(5))
    moments = random.Random(0)
    for kill in range(20):
        have = len(record_files())
        process = start(*words)
        if kill % 5:  # the others die while they start up
            wanted = have + moments.randint(1, 6)
            wait_until(lambda wanted=wanted: len(record_files()) >= wanted)
        time.sleep(moments.uniform(0, 0.05 if kill % 5 else 2))
        (os.killpg if kill % 2 else os.kill)(process.pid, signal.SIGKILL)
        assert finish(process).code == -signal.SIGKILL
        assert have <= len(record_files()) < 200
    last = finish(start(*words))
    assert (last.code, last.err, len(record_files())) == (0, "", 200)
    calm = {"m": [2, 3, 4, 5], "splits": range(10), "seeds": range(5), "out": "calm"}
    zsre_bench.run("trivial", suite=suite, plugins="plugins", **calm)
    assert scores(cli, "results") == scores(cli, "calm")
    assert predictions("results") == predictions("calm")


def test_ctrl_c_keeps_finished_cells_and_leaves_no_process(cli, grid):
    trivial(body=f"if self.context.seed == 1 and not Path('held').exists(): {HOLD}")
    words = grid("--m", 2, "--seeds", 0, 1)
    process = start(*words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: Path("held").exists() and Path("held").read_text())
    os.killpg(process.pid, signal.SIGINT)
    stopped = finish(process)
    assert (stopped.code, "Traceback" in stopped.err) == (130, False)
    assert not psutil.pid_exists(int(Path("held").read_text()))
    assert "trivial" in Path("results/tiny-demo.md").read_text()
    resumed = cli(*words)
    assert (resumed.code, resumed.out.splitlines()[1]) == (0, "2 cells, 1 done")


def test_a_killed_cell_resumes_from_the_middle_of_an_epoch(cli, grid, suite):
    count = "open('steps', 'a').write('.')"
    trivial(body=f"{count}\n        if len(Path('steps').read_text()) == 6: {HOLD}")
    words = grid("--m", 5, "--set", "trivial.epochs=4", "run.checkpoint_seconds=0")
    process = start(*words)  # two steps an epoch, so it is held in the middle of the third
    wait_until(Path("held").exists)
    process.kill()
    finish(process)
    assert cli(*words).code == 0
    assert len(Path("steps").read_text()) == 6 + 3
    settings = {"trivial.epochs": 4}
    zsre_bench.run("trivial", m=5, suite=suite, plugins="plugins", settings=settings, out="calm")
    assert predictions("results") == predictions("calm")
    assert not list(Path("results").rglob("*.safetensors"))


def test_failing_cells_are_reported_and_the_rest_go_on(grid):
    trivial()
    faults = {
        "raises": ("1 / 0", r"ZeroDivisionError.*raises.py, line 25"),
        "allocates": ("torch.empty(2**46)", "can't allocate memory"),
        "killed": ("os.kill(os.getpid(), 9)", "SIGKILL.*memory"),
        "nan_loss": ("return self.weights.sum() * float('nan')", "loss was NaN"),
        "nan_scores": ("return (self.weights * 0).sum().sqrt()", "NaN or infinite"),
    }
    for name, (body, _) in faults.items():
        path = trivial(name, body)
    path.write_text(path.read_text().replace("batch_size=batch_size", "batch_size=999"))
    result = finish(start(*grid("--m", 2, methods=",".join([*faults, "trivial"]))))
    assert (result.code, "Traceback" in result.err) == (1, False)
    assert "gave scores that are NaN" in result.err
    for name, (_, cause) in faults.items():
        assert re.search(f"{name}, demo .* failed: .*{cause}", result.err)
    assert [record.method for record in Store(Path("results")).records()] == ["trivial"]


def test_a_disk_that_takes_no_more_loses_only_the_cell_in_hand(cli, grid, suite):
    """A limit on file size makes writes fail midway, as a full disk does, and needs no root."""
    trivial()
    zsre_bench.run("trivial", m=2, suite=suite, plugins="plugins")
    before = {path: path.read_bytes() for path in [*record_files(), *Path("results").glob("*.md")]}
    words = grid("--m", 2, "--seeds", 0, 1)
    limit = (resource.RLIMIT_FSIZE, (100, 100))
    full = finish(start(*words, preexec_fn=lambda: resource.setrlimit(*limit)))
    assert full.code != 0
    assert "File too large" in full.err
    assert "Traceback" not in full.err
    assert {
        p: p.read_bytes()
        for p in Path("results").rglob("*")
        if p.suffix in (".json", ".md", ".tmp")
    } == before
    assert cli(*words).code == 0
    assert len(record_files()) == 2


def test_two_runs_share_a_folder_and_their_timings_are_marked(cli, grid):
    meet = "while len(list(Path().glob('ran-*'))) < 2: time.sleep(0.01)"
    trivial(body=f"Path(f'ran-{{self.context.seed}}-{{os.getpid()}}').touch()\n        {meet}")
    words = grid("--m", 2, "--seeds", 0, 1)
    results = list(map(finish, [start(*words), start(*words)]))
    assert [result.code for result in results] == [0, 0]
    assert len(list(Path().glob("ran-*"))) == len(record_files()) == 2
    assert all(record.costs.shared_device for record in Store(Path("results")).records())
    assert " † |" in Path("results/tiny-demo.md").read_text()


def test_shards_and_side_by_side_workers_give_the_same_scores(cli, suite):
    words = ["run", "--methods", "alignre,ceda", "--suite", suite, "--m", 5, "--seeds", 0, 1]
    alone = zsre_bench.run(["alignre", "ceda"], m=5, seeds=[0, 1], suite=suite, device="cpu")
    assert not any(record.costs.shared_device for record in alone)
    assert cli(*words, "--shard", "1/3", "--device", "cpu", "--out", "other").code == 0
    assert len(record_files("other")) == 2
    for shard in ("2/3", "3/3", "0/3"):
        assert "1 cells, 0 done" in cli(*words, "--shard", shard, "--out", "other", "--dry-run").out
    result = cli(*words, "--device", "cpu", "cpu", "--out", "other")
    assert (result.code, "device cpu (2 workers)," in result.out) == (0, True)
    assert predictions("other") == predictions("results")


@pytest.mark.system
@pytest.mark.skipif(not os.environ.get("ZSRE_BENCH_TEST_SLURM"), reason="needs a SLURM to test on")
def test_a_slurm_array_gives_the_same_scores_and_reports_failures(cli, grid, suite):
    trivial("killed", "os.kill(os.getpid(), 9)")
    settings = ["--set", "slurm.gpus=0", "slurm.cpus=1", "slurm.minutes=9"]
    words = grid("--m", 5, "--slurm", *settings, methods="alignre,ceda,killed")
    refused = cli(*words, "slurm.partition=none")
    assert (refused.code, "partition" in refused.err) == (2, True)
    result = cli(*words)
    assert result.code == 1
    assert re.search(r"killed, demo .* failed: Job \d+_2", result.err)
    zsre_bench.run(["alignre", "ceda"], m=5, suite=suite, device="cpu", out="local")
    assert predictions("results") == predictions("local")

import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import torch
from support import finish, make_record, start

from zsre_bench.records.store import Store


def test_lists_take_spaces_or_commas(cli, suite):
    words = ["--methods", "alignre,ceda", "zsbert", "--m=5,10", 15, "--seeds", "0,", 1]
    sets = ["--set", "alignre.mask_weights=[1,1,2],ceda.epochs=2", "ceda.prompt=a, b"]
    lines = cli(
        "run", *words, *sets, "--suite", suite, "--device", "cpu", "--dry-run"
    ).out.splitlines()
    assert lines[0].startswith("Suite tiny, device cpu, precision ")
    assert lines[1] == "18 cells, 0 done"
    assert lines[3] == "to do alignre (mask_weights=[1.0,1.0,2.0]), demo m=5 split 0 seed 0"
    assert lines[5].startswith("to do ceda (epochs=2, prompt=a, b)")
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--methods alignr", "Did you mean 'alignre'"),
        ("--set alignre.margn=1", "Did you mean 'alignre.margin'"),
        ("--set aligner.margin=1", "Did you mean 'alignre.margin'"),
        ("--set alignre.margin=wide", "valid number"),
        ("--set alignre.margin=nan", "finite number"),
        ("--set margin=1", "needs its plugin"),
        ("--set models.encodr=x", "Did you mean 'encoder'"),
        ("--suite smal", "Did you mean 'small'"),
        ("--m 39", "at most 38"),
        ("--m 1", "at least 2"),
        ("--datasets fewrell", "Did you mean 'fewrel'"),
        ("--datasets fewrel", "--suite demo"),
        ("--data-dir nowhere", "does not exist"),
        ("--methods rematching", "needs head and tail types"),
        ("--shard 3/2", "i from 1 to n"),
        ("--tuning", "no tuning splits"),
        ("--ablation ceda-module", "Did you mean 'ceda-modules'"),
        *[
            (flag, "finds no CUDA GPU")
            for flag in ("--device cuda", "--gpus 0 1")
            if not torch.cuda.is_available()
        ],
    ],
)
def test_bad_input_gets_one_line_before_any_training(cli, suite, words, message):
    result = cli("run", "--methods", "alignre", "--suite", suite, *words.split())
    assert (result.code, len(result.err.splitlines())) == (2, 1)
    assert message in result.err
    assert not Path("results").exists()


def test_a_missing_model_is_never_swapped_for_another(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", "empty")
    result = finish(start("run", "--methods", "alignre", "--suite", "paper", "--datasets", "demo"))
    assert result.code == 2
    assert "bert-base-uncased" in result.err
    assert "--set models.encoder=NAME" in result.err


def test_the_versions_are_those_of_this_installation():
    result = finish(start("--version"))
    lines = result.out.splitlines()
    assert result.code == 0
    assert lines[0] == f"zsre-bench {version('zsre-bench')}"
    assert {f"python {platform.python_version()}", f"torch {version('torch')}"} < set(lines)


@pytest.mark.parametrize(
    "words", ["--help", "--version", "run --help", "list", "leaderboard", "new a", "data demo"]
)
def test_light_commands_do_not_import_torch(words):
    Store(Path("results")).save(make_record())
    command = [sys.executable, "-X", "importtime", "-m", "zsre_bench", *words.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert " typer\n" in imports
    assert " torch\n" not in imports

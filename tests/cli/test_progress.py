import io
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from rich.console import Console
from support import make_record, trivial, wait_until

import zsre_bench
from zsre_bench.cells.pace import Outlook, Pace
from zsre_bench.cli.progress import GridProgress
from zsre_bench.engine.training import _Learner
from zsre_bench.locations import cache_dir


class Named(str):
    """As much of a cell as a display needs. Its first letter is its method."""

    @property
    def entrant(self):
        return SimpleNamespace(name=self[0])


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    for module in ("cli.progress", "cells.pace"):
        monkeypatch.setattr(f"zsre_bench.{module}.monotonic", lambda: clock.now)
    monkeypatch.setattr("zsre_bench.cli.progress._TICK_SECONDS", 0.01)
    return clock


@pytest.fixture
def ahead(cli, suite):
    def ahead(methods, *words):
        result = cli("run", "--methods", methods, "--suite", suite, "--m", 5, "--dry-run", *words)
        return result.out.splitlines()[2]

    return ahead


def test_a_dry_run_counts_the_rows_and_steps_that_a_run_takes(ahead, suite, monkeypatch):
    line, steps, step = ahead("ceda,entailment", "--set", "ceda.epochs=2"), [], _Learner._step
    monkeypatch.setattr(_Learner, "_step", lambda *given: steps.append(step(*given)))
    settings = {"ceda.epochs": 2}
    ceda, nli = zsre_bench.run(["ceda", "entailment"], m=5, suite=suite, settings=settings)
    assert line == (
        f"Ahead: {ceda.data.train_rows} training rows in about {len(steps)} steps, "
        f"and {ceda.data.test_rows + nli.data.test_rows} test rows"
    )
    assert ahead("entailment").startswith("done")
    assert re.fullmatch(r"Ahead: \d+ test rows", ahead("entailment", "--tracks", "rejection"))


def test_a_track_counts_training_only_if_the_model_is_no_longer_kept(ahead, suite):
    zsre_bench.run("alignre", m=5, suite=suite)
    assert "training" not in ahead("alignre", "--tracks", "rejection")
    shutil.rmtree(cache_dir() / "models")
    assert "training rows" in ahead("alignre", "--tracks", "rejection")


def test_rows_that_are_read_once_count_once(cli, suite, write):
    write("wide.yaml", yaml.safe_dump(yaml.safe_load(Path(suite).read_text()) | {"test_rows": 9}))

    def rows(method):
        words = ["--suite", "wide.yaml", "--m", 5, "--tracks", "few-shot", "--dry-run"]
        return re.search(r"(\d+) test rows", cli("run", "--methods", method, *words).out)[1]

    assert (rows("alignre"), rows("emma")) == ("65", "105")


def test_steps_that_cannot_be_known_are_not_guessed(ahead):
    assert "2 steps plus steps of relationprompt that cannot be" in ahead("alignre,relationprompt")


def test_a_piped_run_estimates_training_and_scoring(cli, suite, monkeypatch):
    monkeypatch.setattr("zsre_bench.cli.progress.FIRST_LINE_SECONDS", 0)
    monkeypatch.setattr("zsre_bench.cli.progress.LINE_SECONDS", 0)
    trivial()
    words = ["--methods", "trivial,entailment", "--plugins", "plugins", "--suite", suite, "--m", 5]
    log = cli("run", *words).out
    assert log.splitlines()[2].startswith("Ahead: ")
    assert re.search(r"  trivial, .*: 100% trained, about .* left; roughly .* in all\n", log)
    assert re.search(r"  entailment, .*: scoring, about .* left\n", log)


def test_loading_and_resumed_steps_do_not_count_towards_the_pace(clock):
    outlooks = []
    pace = Pace(outlooks.append, scores=False)
    for clock.now, share in ((100, 0.5), (110, 0.75)):
        pace.trained(share)
    assert outlooks == [Outlook("50% trained", 100, None), Outlook("75% trained", 110, 10)]


def test_a_log_goes_on_while_a_cell_is_silent(clock):
    cells, log = list(map(Named, ["a0", "b0", "a1", "b1"])), io.StringIO()
    with GridProgress(cells, 1, Console(file=log, force_terminal=False, width=200)) as shown:
        shown.advance(cells[0], Outlook("scoring", 10, 0))
        shown.finish(cells[0], make_record())
        shown.advance(cells[1], Outlook("scoring", 2, 40))
        for lines, clock.now in enumerate((10, 60), 2):
            wait_until(lambda lines=lines: log.getvalue().count("\n") == lines)
    assert log.getvalue().splitlines() == [
        "[1/4] a0: F1 50.00 (30 s left)",
        "  b0: scoring, about 30 s left; roughly 82 s in all",
        "  b0: scoring, 62 s so far",
    ]

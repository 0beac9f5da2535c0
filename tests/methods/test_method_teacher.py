"""A teacher that is named as a method, and trained in its student's cell."""

import shutil
from pathlib import Path

import pytest
import torch
import yaml
from support import COUNT, edit_text, record_files, steps, trivial

import zsre_bench
from zsre_bench import UserError
from zsre_bench.cells.pace import Pace
from zsre_bench.cells.steps import fit_cell
from zsre_bench.engine.device import pick_device
from zsre_bench.runs.grid import Request, plan

DEVICE = pick_device("cpu", "fp32")
ROWS = [{"text": "The Danube flows through Vienna.", "head": "Danube", "tail": "Vienna"}]


@pytest.fixture(autouse=True)
def tutor():
    return trivial("tutor", COUNT)


@pytest.fixture
def cells(suite):
    def cells(teacher, suite=suite, splits=(0,), **settings):
        settings = {"models.teacher": teacher, "run.checkpoint_seconds": 0, **settings}
        request = Request(
            methods=["alignre+distil"],
            m=[3],
            splits=splits,
            suite=suite,
            settings=settings,
            plugins=[Path("plugins")],
        )
        return plan(request, DEVICE, dry=False).cells

    return cells


def test_each_split_has_its_own_which_meets_only_seen_relations(cells):
    trivial("tutor", "print(*(r.id for r in step.relations), file=open('met', 'a'))")
    for cell in cells("method:tutor", splits=(0, 1)):
        fit_cell(cell, DEVICE, None, Pace())
        assert {*Path("met").read_text().split()} == {r.id for r in cell.task.train.relations}
        Path("met").unlink()


def test_it_teaches_as_the_same_method_would_from_a_folder(suite):
    def scores(teacher):
        settings = {"models.teacher": teacher}
        zsre_bench.train("alignre+distil", save="student", settings=settings, **common)
        [found] = zsre_bench.load("student").predict(ROWS, ["flows through", "owns"], top_k=2)
        assert not Path("student/teacher").exists()
        shutil.rmtree("student")
        return [candidate.score for candidate in found.top]

    common = {"suite": suite, "precision": "fp32"}
    zsre_bench.train("twinre", save="saved", **common)
    assert scores("method:twinre") == pytest.approx(scores("saved"), abs=1e-6)
    assert scores("saved") != pytest.approx(scores("method:overlap"), abs=1e-6)


def test_its_code_options_and_models_are_in_the_key(cells, tutor, suite, tiny, write):
    def key(teacher, **entry):
        content = yaml.safe_load(Path(suite).read_text()) | {"methods": {"twinre": entry}}
        return cells(teacher, str(write("own.yaml", yaml.safe_dump(content))))[0].key

    keys = [key("method:tutor"), key("method:twinre")]
    assert keys == [key("method:tutor"), key("method:twinre")]
    keys.append(key("method:twinre", options={"twinre.aliases": 1}))
    keys.append(key("method:twinre", models={"encoder": tiny["nli"]}))
    edit_text(tutor, "features @ self.weights", "2 * features @ self.weights")
    assert len({*keys, key("method:tutor")}) == 5


def test_another_suite_gives_it_its_options_and_the_students_settings_do_not(cells):
    [cell] = cells("method:tutor@small", **{"alignre.epochs": 3})
    options = cell.models["teacher"].recipe.options
    assert (options["tutor.epochs"], cell.entrant.recipe.options["alignre.epochs"]) == (1, 3)
    assert cells("method:tutor@full")[0].models["teacher"].recipe.options["tutor.epochs"] == 5


def test_resuming_its_student_does_not_train_it_again(cells, tmp_path):
    def interrupt(outlook):
        if outlook.activity == "100% trained":
            raise KeyboardInterrupt

    [cell], checkpoint = cells("method:tutor"), tmp_path / "work" / "state.safetensors"
    with pytest.raises(KeyboardInterrupt):
        fit_cell(cell, DEVICE, checkpoint, Pace(interrupt))
    taken = steps()
    resumed, _ = fit_cell(cell, DEVICE, checkpoint, Pace())
    assert steps() == taken > 0
    expected, _ = fit_cell(cell, DEVICE, None, Pace())
    torch.testing.assert_close(resumed.scores(cell.task.test), expected.scores(cell.task.test))


def test_a_worker_trains_it_and_timing_does_not(cli, suite, monkeypatch):
    monkeypatch.setenv("ZSRE_BENCH_MODEL_CACHE_GB", "0")
    flags = ["--methods", "alignre+distil", "--m", 3, "--suite", suite, "--plugins", "plugins"]
    flags += ["--set", "models.teacher=method:tutor"]
    result = cli("run", *flags, "--device", "cpu", "cpu")
    assert (result.code, len(record_files())) == (0, 1), result.err
    assert "models.teacher=method:tutor" in result.out
    taken = steps()
    assert cli("time", *flags).code == 0
    assert steps() == taken > 0


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        ("method:twinr", "twinre"),
        ("method:", "method"),
        ("method:twinre@bse", "bundled suite"),
        ("method:twinre+distil", "needs a teacher itself"),
        ("method:relationprompt", "trains on the test relations' names"),
        ("method:rematching", "needs the relations' entity types"),
        ("method:verifier@extract", "tuned on all of FewRel's relations"),
    ],
)
def test_one_that_cannot_teach_is_refused_before_training(cells, teacher, cause):
    with pytest.raises(UserError, match=cause):
        cells(teacher)


def test_it_is_not_trained_for_a_student_that_cannot_learn(suite):
    settings = {"models.teacher": "method:tutor"}
    with pytest.raises(UserError, match="no parameter to train"):
        zsre_bench.train("overlap+distil", suite=suite, settings=settings, plugins="plugins")
    assert not Path("steps").exists()

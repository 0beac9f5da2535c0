import shutil
from pathlib import Path

import pytest
import torch
from support import (
    REPOSITORY,
    edit_json,
    edit_text,
    json_lines,
    record_files,
    trivial,
    write_typed_demo,
)

import zsre_bench
from zsre_bench import UserError
from zsre_bench.data.splits import make_split
from zsre_bench.engine.device import pick_device
from zsre_bench.methods.discovery import discover
from zsre_bench.methods.teacher import Teacher
from zsre_bench.methods.teacher_files import find_teacher

IMPORTS = """\
from torch.nn.functional import cross_entropy
from zsre_bench import Part, Teacher, hookimpl
"""
ROWS = [{"text": "The Danube flows through Vienna.", "head": "Danube", "tail": "Vienna"}]
NAMES = ["flows through", "ingredient"]


@pytest.fixture(autouse=True)
def imitate(write):
    """The part that the reference shows."""
    section = (REPOSITORY / "docs/plugins.md").read_text().split("## A teacher")[1]
    return write("plugins/imitate.py", IMPORTS + section.split("```python")[1].split("```")[0])


@pytest.fixture
def train(suite, write):
    def train(folder, method="trivial", relations=("x", "y"), teacher=None, **options):
        rows = [{**ROWS[0], "relation": name} for name in relations]
        options = {"dataset": write("own.jsonl", json_lines(rows)), **options}
        settings = {"models.teacher": teacher} if teacher else {}
        return zsre_bench.train(
            method, save=folder, suite=suite, plugins="plugins", settings=settings, **options
        )

    trivial()
    return train


@pytest.fixture
def run(suite):
    def run(teacher, **options):
        options |= {"settings": {"models.teacher": teacher}, "plugins": "plugins"}
        [record] = zsre_bench.run("alignre+imitate", m=3, suite=suite, **options)
        return record

    return run


def scores(model):
    [found] = model.predict(ROWS, NAMES, top_k=2)
    return [next(c.score for c in found.top if c.relation == name) for name in NAMES]


def test_it_scores_as_the_saved_model_predicts_and_draws_no_random_number(train):
    expected = scores(train("teacher", "twinre", precision="fp32"))
    teacher = Teacher(find_teacher(Path("teacher"), discover()), pick_device("cpu", "fp32"))
    example = zsre_bench.Example.from_text(*ROWS[0].values())
    state = torch.get_rng_state()
    found = teacher.scores([example], [zsre_bench.Relation(name, name) for name in NAMES])
    assert found.tolist() == [pytest.approx(expected, abs=1e-6)]
    assert not found.requires_grad
    assert torch.equal(state, torch.get_rng_state())


def test_a_student_learns_from_it_and_is_saved_without_it(train):
    train("first", "twinre")
    train("second", "overlap")
    student = train("student", "alignre+imitate", teacher="first", dataset="demo")
    assert scores(student) != scores(
        train(None, "alignre+imitate", teacher="second", dataset="demo")
    )
    shutil.rmtree("first")
    assert not Path("student/teacher").exists()
    assert scores(zsre_bench.load("student", plugins=["plugins"])) == scores(student)


def test_its_weights_and_its_code_are_in_the_key_and_its_place_is_not(train, run):
    train("teacher")
    train("other/teacher", seed=1)
    shutil.copytree("teacher", "copy")
    first = run("teacher")
    assert run("copy").key == first.key != run("other/teacher").key
    edit_text("plugins/trivial.py", "features @ self.weights", "2 * features @ self.weights")
    assert run("teacher").key != first.key


def test_a_worker_process_gets_it_with_its_plugins(train, cli, suite):
    train("teacher")
    flags = ["--plugins", "plugins", "--set", "models.teacher=teacher"]
    result = cli("run", "--methods", "trivial+imitate", "--m", 3, "--suite", suite, *flags)
    assert (result.code, len(record_files())) == (0, 1), result.err


@pytest.mark.parametrize("known_by", ["id", "label", "its own teacher"])
def test_one_that_knows_a_test_relation_is_refused(train, run, demo, known_by):
    tested = demo.relations[make_split(demo, 3, 0).test[0]]
    train("teacher", relations=["x", tested.id if known_by == "id" else tested.label.upper()])
    if known_by == "its own teacher":
        train("pupil", "trivial+imitate", teacher="teacher")
        shutil.rmtree("teacher")
        Path("pupil").rename("teacher")
    with pytest.raises(UserError, match=f"test relations of demo m=3 split 0: .?{tested.label}"):
        run("teacher")
    assert record_files() == []


def test_one_that_began_from_the_bundled_adapter_serves_train_alone(train, run):
    train("teacher", "entailment")
    edit_json("teacher/model.json", lambda saved: saved["models"]["nli"].update(name="adapter:x"))
    train("pupil", "trivial+imitate", teacher="teacher")
    for name in ("teacher", "pupil"):
        with pytest.raises(UserError, match="'adapter:x', which was tuned on all"):
            run(name)


def test_a_track_with_relations_that_it_knows_is_not_taken(train, run, demo):
    train("teacher", relations=make_split(demo, 3, 0).dev)
    tracks = run("teacher", tracks=["rejection", "direction"]).tracks
    assert "its teacher" in tracks["rejection"].obstacle
    assert tracks["direction"].figures


def test_check_needs_no_teacher_and_refuses_one_that_is_asked_in_prediction(cli, imitate):
    assert cli("check", "imitate", "--plugins", "plugins").out.count("passed") == 6
    asking = """
    @hookimpl
    def score_pairs(self, examples, relations):
        return self.teacher.scores(examples, relations)
"""
    imitate.write_text(imitate.read_text() + asking)
    assert "asked during prediction" in cli("check", "imitate", "--plugins", "plugins").out


def test_what_cannot_teach_says_why(train, run, tiny):
    with pytest.raises(UserError, match="a folder that `train` saved"):
        train(None, "alignre+imitate")
    with pytest.raises(UserError, match="is not a model that `zsre-bench train` saved"):
        run(tiny["encoder"])
    train("typed", "rematching", dataset=write_typed_demo(Path("data")))
    with pytest.raises(UserError, match="Give 'alignre' entity_types = 'required'"):
        run("typed")

import json
import shutil
from pathlib import Path

import pytest
from support import trivial

import zsre_bench
from zsre_bench import Example, UserError

ROWS = [
    {"text": "The Danube flows through Vienna.", "head": "Danube", "tail": "Vienna"},
    Example.from_text("Pesto needs basil.", "Pesto", "basil"),
]
RELATIONS = {"flows_through": "a river passes a place", "ingredient": None}
HUBNESS = Path(__file__).with_name("saved_format_1_hubness")


@pytest.mark.parametrize("method", ["alignre", "zsbert+dynamic", "emma"])
def test_a_saved_model_is_self_contained_and_predicts_the_same(suite, tiny, method):
    shutil.copytree(tiny["encoder"], "original")
    settings = {"models.encoder": "original"}
    trained = zsre_bench.train(method, suite=suite, settings=settings, save="model")
    shutil.rmtree("original")
    loaded = zsre_bench.load(Path("model").rename("moved"))
    assert loaded.predict(ROWS, RELATIONS, top_k=2) == trained.predict(ROWS, RELATIONS, top_k=2)
    assert {p.suffix for p in Path("moved").rglob("*") if p.is_file()} == {".json", ".safetensors"}


def test_top_k_threshold_and_a_single_candidate(suite):
    model = zsre_bench.train("emma", suite=suite)
    first, _ = model.predict(ROWS, RELATIONS, top_k=5)
    assert {each.relation for each in first.top} == set(RELATIONS)
    assert (first.relation, first.score) == (first.top[0].relation, max(c.score for c in first.top))
    assert model.predict(ROWS, RELATIONS, threshold=first.score)[0].relation == first.relation
    assert model.predict(ROWS, RELATIONS, threshold=first.score + 0.01)[0].relation is None
    assert [each.relation for each in model.predict(ROWS, ["only"])] == ["only", "only"]
    assert model.predict([], RELATIONS) == []
    with pytest.raises(UserError, match=r"Example 2: .*no head"):
        model.predict([ROWS[0], {"text": "Hello."}], RELATIONS)


def test_saving_never_overwrites(suite, write):
    write("model/thesis.tex", "precious")
    with pytest.raises(UserError, match="not an empty folder"):
        zsre_bench.train("alignre", suite=suite, save="model")


def test_what_cannot_be_loaded_says_why(suite, write):
    trivial()
    zsre_bench.train("trivial", suite=suite, plugins="plugins", save="model")
    with pytest.raises(UserError, match="needs the plugin 'trivial'"):
        zsre_bench.load("model")
    write("model/parts.safetensors", "cut")
    with pytest.raises(UserError, match="weights in model do not fit"):
        zsre_bench.load("model", plugins=["plugins"])
    write("model/model.json", json.dumps({"format_version": 3}))
    with pytest.raises(UserError, match="newer format"):
        zsre_bench.load("model")


def test_a_model_saved_in_format_1_still_opens_and_predicts_the_same():
    """The folder is a tiny random model. Never regenerate it: users have ones like it."""
    model = zsre_bench.load(Path(__file__).with_name("saved_format_1"), precision="fp32")
    row = {"text": "Pesto is made with basil.", "head": "basil", "tail": "Pesto"}
    [found] = model.predict([row], {"ingredient": "is made with", "river": None}, top_k=2)
    expected = {"river": 0.00122, "ingredient": -0.02618}
    assert {c.relation: c.score for c in found.top} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("method", json.loads((HUBNESS / "scores.json").read_text()))
def test_format_1_models_with_hubness_predict_as_they_did_when_it_was_a_scorer(method):
    """Format 1 wrote these folders and scores. They share the other folder's tiny encoder."""
    shutil.copytree(HUBNESS / method, "model")
    for role in json.loads(Path("model/model.json").read_text())["models"]:
        shutil.copytree(Path(__file__).with_name("saved_format_1") / "encoder", f"model/{role}")
    [found] = zsre_bench.load("model", precision="fp32").predict(ROWS[:1], RELATIONS, top_k=2)
    expected = json.loads((HUBNESS / "scores.json").read_text())[method]
    assert {c.relation: c.score for c in found.top} == pytest.approx(expected, abs=1e-5)

import json
import shutil
from itertools import count
from pathlib import Path

import pytest
from safetensors.torch import load, save_file
from support import edit_json, edit_text, trivial

import zsre_bench
from zsre_bench import Encoder, Example, UserError
from zsre_bench.methods import loading
from zsre_bench.methods.discovery import discover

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


def zero(path):
    save_file({name: 0 * weight for name, weight in load(path.read_bytes()).items()}, path)


@pytest.mark.parametrize("role", ["encoder", "prototype_encoder"])
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("tokenizer.json", Path.unlink),
        ("model.safetensors", zero),
        ("config.json", lambda path: edit_json(path, lambda c: c.update(num_hidden_layers=3))),
    ],
)
def test_a_damaged_file_is_refused_by_name(suite, version, role, name, harm):
    if version == 1:
        shutil.copytree(Path(__file__).with_name("saved_format_1"), "model")
    else:
        zsre_bench.train("alignre", suite=suite, save="model")
    harm(Path("model", role, name))
    with pytest.raises(UserError, match=name):
        zsre_bench.load("model")


def test_only_files_that_loading_reads_are_held_to_the_list(suite, write):
    zsre_bench.train("ceda", suite=suite, save="model")
    write("model/notes.txt", "mine")
    zsre_bench.load("model")
    write("model/encoder/added_tokens.json", "{}")
    with pytest.raises(UserError, match=r"added_tokens\.json was added"):
        zsre_bench.load("model")


def test_a_saved_model_keeps_its_parts_when_the_methods_defaults_change(suite, monkeypatch):
    expected = zsre_bench.train("alignre", suite=suite, save="model").predict(ROWS, RELATIONS)
    method = loading.load(discover()["alignre"]).cls
    monkeypatch.setattr(method, "parts", ("frozen_views", "label", "cosine"))
    assert zsre_bench.train("alignre", suite=suite).predict(ROWS, RELATIONS) != expected
    assert zsre_bench.load("model").predict(ROWS, RELATIONS) == expected


@pytest.mark.parametrize(("owner", "step"), [(Encoder, "save"), (Path, "rename")])
def test_an_interrupted_save_leaves_nothing_in_the_way(suite, monkeypatch, write, owner, step):
    original, calls = getattr(owner, step), count()

    def interrupted(*arguments):
        original(*arguments)
        if next(calls) == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(owner, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        zsre_bench.train("alignre", suite=suite, save="model")
    assert list(Path("model").iterdir()) == []
    write("model/.saving/parts.safetensors", "as a kill would leave it")
    zsre_bench.train("alignre", suite=suite, save="model")
    assert len(zsre_bench.load("model").predict(ROWS, RELATIONS)) == 2


def test_spans_that_cut_words_are_reported_from_python(suite, caplog):
    row = json.loads((Path(__file__).parents[1] / "data/cases/utf16-offsets.jsonl").read_bytes())
    zsre_bench.train("alignre", suite=suite).predict([row, *ROWS], RELATIONS)
    assert "1 examples have a span that cuts a word" in caplog.text
    Example.from_text(row["text"], (5, 14), "Telmar")
    assert "An example has a span that cuts a word" in caplog.text


def test_what_cannot_be_loaded_says_why(suite, write):
    trivial()
    zsre_bench.train("trivial", suite=suite, plugins="plugins", save="model")
    with pytest.raises(UserError, match="needs the plugin 'trivial'"):
        zsre_bench.load("model")
    edit_text("plugins/trivial.py", "torch.rand(2)", "torch.rand(3)")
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

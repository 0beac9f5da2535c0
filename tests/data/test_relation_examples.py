import json

import pytest

from zsre_bench import Example, Relation, UserError
from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.relation_formats import as_relations
from zsre_bench.locations import BENCHMARKS

ROW = {"text": "Ada, of Telmar, spoke.", "head": "Ada", "tail": "Telmar"}
TAGGED = "<e1>Ada</e1>, of <e2>Telmar</e2>, spoke."
ADA = Example.from_text(**ROW)
QUOTED = json.dumps([ROW, ROW]).replace('"', '""')
OFFSETS = "{text: 'Ada, of Telmar, spoke.', head: {start: 0, end: 3}, tail: {start: 8, end: 14}}"
FILES = {
    "r.yaml": f"- name: employer\n  examples:\n    - {TAGGED}\n    - {OFFSETS}\n- owner\n",
    "keyed.yaml": f"employer:\n  Examples: {json.dumps([ROW, TAGGED])}\nowner: {{examples: }}\n",
    "r.json": json.dumps([{"name": "employer", "examples": [ROW, ROW]}, {"name": "owner"}]),
    "lines.csv": f'name,examples\nemployer,"{TAGGED}\r\n\r\n{TAGGED}"\nowner,\n',
    "json.csv": f'Name;Examples\nemployer;"{QUOTED}"\nowner;\n',
}


def examples_in(examples):
    [relation] = as_relations([{"name": "employer", "examples": examples}])
    return relation.examples


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file_gives_the_same_examples(write, caplog, name):
    employer, owner = as_relations(write(name, FILES[name]))
    assert (employer.examples, owner.examples, caplog.text) == ((ADA, ADA), (), "")


@pytest.mark.parametrize("given", [ROW, TAGGED, ADA, [ADA], [ROW | {"relation": "employer"}]])
def test_one_example_needs_no_list(given):
    assert examples_in(given) == (ADA,)


def test_a_relation_made_in_python_stays_hashable():
    assert {*as_relations([Relation("a", "a", examples=[ADA])])} == {
        Relation("a", "a", examples=(ADA,))
    }


def test_an_example_in_running_text_is_cut_to_its_sentence_as_rows_are():
    assert examples_in([ROW | {"text": f"It rained. {ROW['text']} All left."}]) == (ADA,)


def test_a_bare_sentence_is_left_out_and_named(caplog):
    assert examples_in(["Ada works for Telmar.", ROW]) == (ADA,)
    assert "not used: examples without entities" in caplog.text


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (ROW | {"tail": "Lumen"}, "Lumen"),
        ({"text": ROW["text"], "head": "Ada"}, "has no tail"),
        (ROW | {"relation": "owner"}, "its own relation is 'owner'"),
        (ROW | {"relation": None}, "its own relation is None"),
        ("<e1>Ada</e1> spoke.", "</e2>"),
        (3, "must be an object"),
    ],
)
def test_a_bad_example_is_named(bad, cause):
    with pytest.raises(UserError, match=f"entry 1, example 2: .*{cause}"):
        examples_in([ROW, bad])


def test_no_example_reaches_a_benchmark_or_training(write, caplog, demo):
    relations = json.loads((BENCHMARKS / "demo/relations.json").read_text())
    file = write("r.json", json.dumps([relation | {"examples": [ROW]} for relation in relations]))
    assert load_dataset("demo", relations_file=file).relations == demo.relations
    assert "`examples` serve `predict` and `extract`" in caplog.text

import gzip
import json
from dataclasses import replace

import pytest

from zsre_bench import Relation, UserError
from zsre_bench.data.relation_formats import as_relations

NAME = Relation("part_of", "part of")
DESCRIBED = Relation("part_of", "part of", "is within")
FULL = Relation("P1", "part of", "is within", ("in", "inside"))
ENTRY = {"relation": "P1", "label_name": "part of", "description": "is within"}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("r.yaml", "- part_of", NAME),
        ("r.yaml", "part_of:", NAME),
        ("r.json", '["part_of"]', NAME),
        ("r.json", '{"part_of": 0}', NAME),
        ("r.yaml", "part_of: {label: ~, description: null, aliases: null}", NAME),
        ("r.csv", "id,name,description,aliases\nP1,part of,is within,\"['in', 'inside']\"", FULL),
        ("r.txt", "part_of\r\n\r\n", NAME),
        ("r.csv", "Name\npart_of\n", NAME),
        ("r.txt", "```\npart_of\n```\n", NAME),
        ("r.csv", "```csv\nname\npart_of\n```", NAME),
        ("r.csv", "```csv\nname,description\npart_of,is within\n```\n", DESCRIBED),
        ("r.yaml", "part_of: is within", DESCRIBED),
        ("R.YAML.GZ", gzip.compress(b"part_of: is within"), DESCRIBED),
        ("r.txt.gz", gzip.compress(b"part_of"), NAME),
        ("r.csv", "My relations\n\nname\npart_of\n", NAME),
        ("r.csv", "id,relation,description\n1,part_of,is within", replace(DESCRIBED, id="1")),
        ("r.csv", "relation,label\npart_of,0", NAME),
        ("r.yaml", "relations:\n- part_of: is within", DESCRIBED),
        ("r.json", '{"part_of": "is within"}', DESCRIBED),
        ("r.csv", "Relation\n\nRelation;Description\npart_of;is within\n", DESCRIBED),
        ("r.json", '{"P1": ["part of", "is within"]}', Relation("P1", "part of", "is within")),
        ("r.json", json.dumps([{**ENTRY, "aliases": ["in", "inside"]}]), FULL),
        ("r.yaml", "P1: {label: part of, description: is within, aliases: [in, inside]}", FULL),
        ("r.csv", "id,label,description,aliases\nP1,part of,is within,in; inside\n", FULL),
    ],
)
def test_each_shape_is_read(write, name, content, expected):
    assert as_relations(write(name, content)) == [expected]


def test_a_mapping_may_have_relations_named_like_fields(write):
    names = {"name": "what it is called", "label": "its record company", "text": "its lyrics"}
    assert [r.id for r in as_relations(write("r.json", json.dumps(names)))] == list(names)


def test_names_stay_text(write):
    names = ["a|b", "<b>", "=1+1", "no", "NA", "007", "null"]
    in_yaml = write("r.yaml", "".join(f"- {name}\n" for name in names))
    in_csv = write("r.csv", "\n".join(["name", *names]))
    assert [r.id for r in as_relations(in_yaml)] == [r.id for r in as_relations(in_csv)] == names


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("r.yaml", "[a, a]", "2 relations have the id 'a'"),
        ("r.yaml", "a: x\na: y", "'a' is given twice"),
        ("r.json", '{"a": "x", "a": "y"}', "'a' is given twice"),
        ("r.yaml", "", "no relation"),
        ("r.yaml", "a\nb", "expected a list"),
        ("r.yaml", "[" * 5000, "nested too deeply"),
        ("r.csv", "a\nb\n", "needs a header"),
        ("r.csv", "```\nname\na\n```\nHope that helps!", "line 5: there is text on both sides"),
        ("r.txt", "Here they are:\n```\na\n```", "line 3: there is text on both sides"),
        ("r.csv", "spouse\nlabel\ngenre\n", "'label' on line 2 could be the header"),
        ("r.csv", "spouse,wed to\nlabel,signed by\ngenre,in\n", "'label' on line 2 could be"),
        ("r.yaml", "people: [spouse, child]", "If these are several relations"),
        ("r.json", '{"train": ["a", "b"], "test": ["c"]}', "name splits, and not relations"),
        (
            "r.json",
            '[{"description": "x", "aliases": []}]',
            "entry 1|record 1: a relation needs a name",
        ),
        ("r.json", json.dumps(list(map(str, range(10_001)))), "more than 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused(write, name, content, cause):
    with pytest.raises(UserError, match=cause):
        as_relations(write(name, content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.yaml", "labels: [spouse, name]"),
        ("r.json", '{"Labels": ["spouse", "name"]}'),
        ("r.txt", "spouse\nname"),
        ("r.csv", "name\nspouse\nname"),
    ],
)
def test_a_list_of_two_names_is_two_relations(write, name, content):
    assert [relation.id for relation in as_relations(write(name, content))] == ["spouse", "name"]


def test_a_column_that_is_not_used_is_named(write, caplog):
    as_relations(write("r.csv", "id,relation,description\n1,a,x\n"))
    assert not caplog.text
    as_relations(write("r.csv", "id,relation,label,description,synonyms\n1,a,b,x,y\n"))
    assert "not used: relation, synonyms." in caplog.text


def test_one_label_twice_is_a_warning(caplog):
    assert len(as_relations({"P1": ["part of", ""], "P2": ["part of", ""]})) == 2
    assert "several relations have the label 'part of'" in caplog.text


def test_all_of_fewrels_names_are_read(real_data):
    assert len(as_relations(real_data / "upstream" / "pid2name.json")) == 744

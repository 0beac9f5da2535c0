import json
import re
from pathlib import Path

import pytest
from support import json_lines, record_files, trivial

import zsre_bench
from zsre_bench.data.example_formats import read_entries


@pytest.fixture
def answers(cli, suite, demo):
    """The right answers for an exported cell, looked up in the dataset."""
    assert cli("export", "--suite", suite, "--m", 5, "--to", "cell").code == 0
    gold = {row.example: row.relation for rows in demo.rows.values() for row in rows}
    entries = list(read_entries(Path("cell/test.jsonl")))
    assert {entry.relation for entry in entries} == {None}
    return [{"id": entry.fields["id"], "relation": gold[entry.example]} for entry in entries]


def test_external_predictions_are_ranked_beside_plugins(cli, write, suite, answers):
    trained_on = {entry.relation for entry in read_entries(Path("cell/train.jsonl"))}
    assert trained_on.isdisjoint(answer["relation"] for answer in answers)
    trivial()
    zsre_bench.run("trivial", m=5, suite=suite, plugins="plugins")
    table = "ID;Relation\n" + "".join(f"{a['id']};{a['relation']}\n" for a in reversed(answers))
    assert cli("score", "cell", write("p.csv", table), "--method", "ours").code == 0
    first, second = json.loads(cli("leaderboard", "--format", "json").out)
    assert (first["method"], first["f1"], first["external"]) == ("ours (external)", 100, True)
    assert first["sentences_per_second"] is None
    assert not second["external"]
    assert Path("results/tiny-demo.md").read_text().count("## m = 5") == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[1:], "1 ids are missing"),
        (lambda rows: rows + rows[:1], "line 21: the id .* is repeated"),
        (lambda rows: [*rows, {**rows[0], "id": "x"}], "the id 'x' is unknown"),
        (lambda rows: [{**rows[0], "relation": "x"}, *rows[1:]], "Unknown test relation 'x'"),
    ],
)
def test_wrong_ids_are_refused(cli, write, answers, change, cause):
    result = cli("score", "cell", write("p.jsonl", json_lines(change(answers))), "--method", "ours")
    assert (result.code, record_files()) == (2, [])
    assert re.search(cause, result.err)

import json
import re
from pathlib import Path

import pytest
from support import edit_text, json_lines, record_files, trivial

import zsre_bench
from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.entries import read_entries
from zsre_bench.data.splits import make_split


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


def test_the_exported_test_file_is_the_same_whatever_the_labels(cli, write):
    for shift in (0, 1):
        rows = [
            {"text": f"a b {n}", "head": "a", "tail": "b", "relation": f"r{n % 8}"}
            for n in range(80)
        ]
        test = make_split(load_dataset(str(write("rows.jsonl", json_lines(rows)))), 3, 0).test
        swap = dict(zip(test, test[shift:] + test[:shift], strict=True))
        rows = [row | {"relation": swap.get(row["relation"], row["relation"])} for row in rows]
        write("rows.jsonl", json_lines(rows))
        assert cli("export", "--dataset", "rows.jsonl", "--m", 3, "--to", shift).code == 0
    assert Path("0/test.jsonl").read_text() == Path("1/test.jsonl").read_text() != ""


def test_a_folder_in_the_old_order_is_refused(cli, write, answers):
    edit_text("cell/cell.yaml", "format_version: 2", "")
    result = cli("score", "cell", write("p.jsonl", json_lines(answers)), "--method", "ours")
    assert (result.code, "gives labels away" in result.err) == (2, True)

import re
import shutil
from pathlib import Path

import pytest
from support import REPOSITORY, save_rows, svg_texts, trivial

import zsre_bench


@pytest.fixture
def record(suite):
    trivial()
    data = Path(shutil.copytree(REPOSITORY / "benchmarks/demo", "elsewhere/mine"))
    return zsre_bench.run("trivial", m=5, suite=suite, plugins="plugins", datasets=data)[0]


def test_sample_errors_are_rows_of_their_gold_relation(cli, record, demo):
    out = cli("inspect", "trivial", "--data", "elsewhere/mine", "--plot", "a.svg").out
    samples = [re.split(r"  +", line.strip()) for line in out.split("─\n")[-1].splitlines()[:-2]]
    gold = {
        (demo.relations[name].label, row.example.text())
        for name, rows in demo.rows.items()
        for row in rows
    }
    assert len(samples) > 2
    assert all((line[0], line[-1]) in gold and line[0] != line[1] for line in samples)
    assert set(record.data.test_labels) < set(svg_texts("a.svg"))


def test_names_need_no_data_and_other_data_is_refused(cli, record):
    result = cli("inspect", "trivial")
    assert all(label in result.out for label in record.data.test_labels)
    assert "No sample errors: 'mine' is not at hand" in result.out
    path = Path("elsewhere/mine/examples.jsonl")
    path.write_text("\n".join(path.read_text().splitlines()[::2]))
    assert "differs from the one" in cli("inspect", "trivial", "--data", path.parent).err


def test_an_ambiguous_cell_lists_the_choices_and_nothing_is_downloaded(cli):
    save_rows(a=[1, 2])
    save_rows({"suite": "base"}, a=[1, 2])
    assert "--suite base --dataset fewrel --m 2; --suite small" in cli("inspect", "a").err
    assert "no such cell" in cli("inspect", "a", "--split", 7).err
    out = cli("inspect", "a", "--suite", "base", "--split", 1).out
    assert "base suite, m = 2, split 1" in out
    assert re.search(r"y +x +980 +98%", out)
    assert "'fewrel' is not at hand" in out

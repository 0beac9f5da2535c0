import random

import pytest
from support import REPOSITORY, json_lines

from zsre_bench import Example, UserError
from zsre_bench.data.catalog import listed_rows
from zsre_bench.data.datasets import Dataset, load_dataset
from zsre_bench.data.entries import read_entries
from zsre_bench.data.example_formats import Entry
from zsre_bench.data.overview import Overview
from zsre_bench.data.splits import make_split
from zsre_bench.data.tasks import make_task

ROWS = [{"text": "a b", "head": "a", "tail": "b", "relation": "part_of"}]


def test_the_demo_data_is_whole(demo):
    assert len(demo.relations) == 40
    assert all(r.description and r.aliases for r in demo.relations.values())
    assert min(map(len, demo.rows.values())) >= 15
    assert Overview.of(demo).shared_sentences == 0


def test_file_order_does_not_change_a_task(demo):
    entries = list(read_entries(REPOSITORY / "benchmarks" / "demo" / "examples.jsonl"))
    random.Random(0).shuffle(entries)
    other = Dataset.of("demo", entries, list(demo.relations.values()))
    split = make_split(demo, 5, 0)
    task = make_task(demo, split, 3, 5)
    assert make_task(other, split, 3, 5) == task
    assert (len(task.train), len(task.dev), len(task.test)) == (90, 25, 25)
    assert list(task.test.labels) != sorted(task.test.labels)


def test_a_folder_in_the_data_directory_takes_precedence(write):
    folder = write("data/fewrel/examples.jsonl", json_lines(ROWS)).parent
    assert load_dataset("fewrel", folder.parent).relations["part_of"].label == "part of"


def test_rows_may_name_a_relation_by_its_label(write):
    rows = str(write("rows.jsonl", json_lines([{**ROWS[0], "relation": "part of"}])))
    assert list(load_dataset(rows, None, write("r.yaml", "P1: [part of, x]")).rows) == ["P1"]
    with pytest.raises(UserError, match="line 1: the relation 'part of' is not in the relations"):
        load_dataset(rows, None, write("r.yaml", "[other]"))


def test_the_upstream_file_and_this_copy_give_a_capped_suite_the_same_rows(real_data, fewrel):
    upstream = Dataset.of("fewrel", read_entries(real_data / "upstream" / "val_wiki.json"))
    assert len(upstream.rows) == 16
    for name, rows in upstream.rows.items():
        assert rows[:200] == fewrel.rows[name][:200]


def test_rows_that_this_copy_lacks_do_not_enter_a_capped_suite(fewrel):
    have = [Entry("", {}, row.example, "P1001") for row in fewrel.rows["P1001"]]
    more = [Entry("", {}, Example.from_text(f"a b {n}", "a", "b"), "P1001") for n in range(284)]
    assert Dataset.of("fewrel", more + have).rows["P1001"][:200] == fewrel.rows["P1001"][:200]
    assert len(listed_rows("fewrel")) == 80 * 200


def test_the_real_copies_are_read_whole(real_data, fewrel):
    assert (len(fewrel), Overview.of(fewrel).shared_sentences) == (55_425, 889)
    assert len(load_dataset("wikizsl-81", real_data)) == 64_748
    shared = [
        make_task(fewrel, make_split(fewrel, 15, n)).test_rows_with_seen_sentence for n in range(5)
    ]
    assert (min(shared), max(shared)) == (147, 342)

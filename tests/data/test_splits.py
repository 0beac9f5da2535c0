from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zsre_bench import UserError
from zsre_bench.data.catalog import dataset_card
from zsre_bench.data.splits import make_split


@given(m=st.integers(2, 38), number=st.integers(0, 1000))
def test_a_split_partitions_the_relations(demo, m, number):
    split = make_split(demo, m, number)
    assert sorted(split.seen + split.dev + split.test) == sorted(demo.relations)
    assert (split.kind, len(split.test)) == ("seeded", m)
    assert len(split.seen) >= 2
    backwards = replace(demo, relations=dict(reversed(demo.relations.items())))
    assert make_split(backwards, m, number).test == split.test


def test_a_seeded_draw_is_the_same_on_every_machine(demo):
    assert make_split(demo, 3, 7).test == ("prohibits", "discovered_by", "currency")


def test_ten_relations_leave_fewer_dev_relations(demo):
    split = make_split(replace(demo, relations=dict(list(demo.relations.items())[:10])), 5, 0)
    assert (len(split.seen), len(split.dev)) == (3, 2)


def test_a_standard_split_needs_its_relations(demo):
    with pytest.raises(UserError, match="has no rows for: P177"):
        make_split(replace(demo, card=dataset_card("fewrel")), 5, 0)


def test_tuning_splits_score_no_standard_test_relation(fewrel):
    standard = [make_split(fewrel, m, n) for m in (5, 10, 15) for n in range(5)]
    assert {split.kind for split in standard} == {"standard"}
    tested = {name for split in standard for name in split.test}
    tuning = [make_split(fewrel, 15, n, tuning=True) for n in range(30)]
    scored = {name for split in tuning for name in split.test + split.dev}
    assert (len(scored), scored & tested) == (31, set())
    assert make_split(fewrel, 15, 5).kind == make_split(fewrel, 7, 0).kind == "seeded"

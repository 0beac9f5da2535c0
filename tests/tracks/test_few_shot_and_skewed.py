from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import zsre_bench
from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.splits import make_split
from zsre_bench.data.tasks import make_task
from zsre_bench.tracks import TRACKS
from zsre_bench.tracks.track import Sources

SPLITS = {"m": st.integers(2, 15), "split": st.integers(0, 99)}


def exam_of(track, dataset, m, split, rows):
    task = make_task(dataset, make_split(dataset, m, split), 1, rows)
    return task.test, TRACKS[track].exam(Sources(task, dataset, load_dataset))


def labelled(rows):
    return set(zip(rows.examples, rows.labels, strict=True))


@given(rows=st.integers(6, 16), **SPLITS)
def test_examples_are_of_their_own_relation_and_are_never_scored(demo, m, split, rows):
    test, exam = exam_of("few-shot", demo, m, split, rows)
    for sheet, shots in zip(exam.sheets, (0, 1, 5), strict=True):
        shown = {(e, n) for n, relation in enumerate(sheet.relations) for e in relation.examples}
        assert (len(shown), len(sheet)) == (m * shots, m * (rows - 5))
        assert shown <= labelled(test) - labelled(sheet)
        assert labelled(sheet) == labelled(exam.sheets[0]) < labelled(test)


def test_each_figure_is_of_its_own_sheet(demo):
    sheets = exam_of("few-shot", demo, 2, 0, 7)[1].sheets
    right = np.eye(2)[list(sheets[0].labels)]
    answers = TRACKS["few-shot"].answer(sheets, [-right, 0 * right, right])
    expected = {"none": 0, "one": 100 / 3, "five": 100}
    assert TRACKS["few-shot"].figures(answers, 2) == pytest.approx(expected)


def test_a_run_gives_figures_or_the_reason_for_none(suite, write):
    common = {"m": 5, "tracks": "few-shot"}
    [few] = zsre_bench.run("alignre", suite=suite, **common)
    assert few.tracks["few-shot"].obstacle == "a test relation has fewer than 6 rows"
    wider = yaml.safe_load(Path(suite).read_text()) | {"test_rows": 9}
    suite = write("wider.yaml", yaml.safe_dump(wider))
    alignre, overlap = zsre_bench.run(["alignre", "overlap"], suite=suite, **common)
    none, _, five = np.split(alignre.tracks["few-shot"].predictions.answers().predicted, 3)
    assert len(none) == 20
    assert (none != five).any()
    assert overlap.tracks["few-shot"].obstacle == "it makes no use of examples"
    assert "F1, 5 examples" in Path("results/wider-demo.tracks.md").read_text()


@given(rows=st.integers(1, 16), **SPLITS)
def test_skewing_keeps_every_relation_and_all_rows_of_one(demo, m, split, rows):
    test, exam = exam_of("skewed", demo, m, split, rows)
    [sheet] = exam.sheets
    sizes = Counter(sheet.labels).values()
    assert (sheet.relations, max(sizes), min(sizes)) == (test.relations, rows, 1)
    assert labelled(sheet) <= labelled(test)


def test_fewrels_classes_fall_from_200_rows_to_10(fewrel):
    [sheet] = exam_of("skewed", fewrel, 15, 0, 200)[1].sheets
    assert sorted(Counter(sheet.labels).values())[::7] == [10, 45, 200]

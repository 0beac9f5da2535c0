import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from zsre_bench.metrics import macro_scores


def test_a_relation_that_is_never_predicted_still_counts():
    assert round(macro_scores([0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 1, 1], 3).f1, 2) == 57.14


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_precision_and_recall_agree_with_scikit_learn(pairs):
    gold, predicted = zip(*pairs, strict=True)
    p, r, *_ = precision_recall_fscore_support(
        gold, predicted, labels=range(5), average="macro", zero_division=0
    )
    scores = macro_scores(gold, predicted, 5)
    expected = (100 * p, 100 * r, 200 * p * r / (p + r) if p else 0)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected)

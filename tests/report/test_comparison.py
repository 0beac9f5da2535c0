import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel
from sklearn.metrics import precision_recall_fscore_support
from support import REPOSITORY, make_record, save_rows

from zsre_bench.metrics import macro_scores
from zsre_bench.records.predictions import Predictions
from zsre_bench.report.comparison import difference, difference_over_relations
from zsre_bench.report.intervals import clustered_margin, margin
from zsre_bench.report.jackknife import pseudo_values
from zsre_bench.report.rows import Row, make_rows

BLANK = make_record()
SEEDS = st.integers(0, 2**32)


def record_with(recalls, random, names=None, split=0):
    """A record of 50 rows a relation. All of a relation's errors go to one other relation."""
    m = len(recalls)
    gold = np.repeat(np.arange(m), 50)
    rival = (np.arange(m) + random.integers(1, m, m)) % m
    predicted = np.where(random.random(len(gold)) < recalls[gold], gold, rival[gold])
    relations = tuple(map(str, range(m) if names is None else names))
    changes = {
        "m": m,
        "split": split,
        "scores": macro_scores(gold, predicted, m),
        "predictions": Predictions.pack(gold, predicted),
        "data": BLANK.data.model_copy(update={"test_relations": relations}),
    }
    return BLANK.model_copy(update=changes)


def row_of(*records):
    return Row(records)


@pytest.mark.filterwarnings("ignore:Precision loss")
@given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 100)), min_size=2, max_size=8))
def test_the_interval_is_scipys(pairs):
    ours, theirs = zip(*pairs, strict=True)
    rows = [
        make_rows(make_record(split=n, f1=x) for n, x in enumerate(f1)) for f1 in (ours, theirs)
    ]
    gap = difference(rows[0][0], rows[1][0])
    if gap.margin:
        expected = ttest_rel(ours, theirs)
        interval = (gap.mean - gap.margin, gap.mean + gap.margin)
        assert interval == pytest.approx(tuple(expected.confidence_interval()))
        assert gap.resolved == (expected.pvalue < 0.05)
        assert gap.p_value == pytest.approx(expected.pvalue)
    else:
        assert gap.resolved == (ours != theirs)
        assert gap.p_value == (0 if gap.resolved else 1)


@given(st.lists(st.integers(-100, 100), min_size=1, max_size=20), st.integers(1, 4))
def test_copies_of_a_unit_add_no_certainty(values, copies):
    named = [(str(n), value) for n, value in enumerate(values)]
    assert clustered_margin(named * copies) == pytest.approx(margin(values))


@given(SEEDS, st.integers(2, 8))
def test_pseudo_values_follow_from_scikit_learns_f1_without_each_relation(seed, m):
    random = np.random.default_rng(seed)
    record = record_with(random.uniform(0.3, 1, m), random)
    gold, predicted = map(np.array, record.predictions.unpack())
    without = []
    for label in range(m):
        p, r, *_ = precision_recall_fscore_support(
            gold[gold != label],
            predicted[gold != label],
            labels=[other for other in range(m) if other != label],
            average="macro",
        )
        without.append(200 * p * r / (p + r))
    expected = record.scores.f1 + (m - 1) * (np.mean(without) - np.array(without))
    assert list(pseudo_values(record).values()) == pytest.approx(expected)


@given(SEEDS)
def test_a_relation_is_one_unit_however_many_splits_and_seeds_test_it(seed):
    random = np.random.default_rng(seed)
    pair = [record_with(random.random(6), random) for _ in range(2)]

    def repeated(field):
        rows = (row_of(*(r.model_copy(update={field: n}) for n in range(3))) for r in pair)
        return difference_over_relations(*rows)

    once = difference_over_relations(*map(row_of, pair))
    for gap in (repeated("split"), repeated("seed")):
        assert (gap.units, gap.mean, gap.margin) == pytest.approx((6, once.mean, once.margin))


def test_seeds_are_averaged_on_the_shared_splits_alone():
    random = np.random.default_rng(0)
    a, b, unshared = (record_with(random.random(6), random, split=n) for n in (0, 0, 1))
    first = row_of(a, b.model_copy(update={"seed": 1}), unshared)
    second = row_of(b, a.model_copy(update={"seed": 1}))
    gap = difference_over_relations(first, second)
    assert (gap.mean, gap.margin, gap.p_value) == (0, 0, 1)


@pytest.mark.parametrize(("splits", "m"), [(5, 15), (5, 5), (1, 15)])
def test_equally_good_methods_are_told_apart_about_one_time_in_twenty(splits, m):
    """Each method has its own strong relations, which it keeps from split to split."""
    random = np.random.default_rng(0)
    resolved = []
    for _ in range(300):
        tested = [random.choice(40, m, replace=False) for _ in range(splits)]
        rows = [
            row_of(*(record_with(recalls[own], random, own, n) for n, own in enumerate(tested)))
            for recalls in random.beta(3, 1.5, (2, 40))
        ]
        resolved.append(difference_over_relations(*rows).resolved)
    assert 0.02 <= np.mean(resolved) <= 0.08


def test_compare_pairs_only_the_shared_splits(cli):
    save_rows(a=[50, 61, 72, 99], b=[40, 50, 60])
    assert "+11.00 [+8.52, +13.48] 0.003 a " in " ".join(cli("compare", "a", "b").out.split())
    assert "-11.00 [-13.48, -8.52] 0.003 a " in " ".join(cli("compare", "b", "a").out.split())


def test_one_split_has_an_interval_over_relations_only(cli):
    save_rows(a=[90], b=[10])
    assert "+80.00 – unresolved" in " ".join(cli("compare", "a", "b").out.split())
    [entry] = json.loads(cli("compare", "a", "b", "--format", "json").out)
    assert (entry["over_splits"], entry["over_relations"]["units"]) == (None, 2)


def test_json_has_the_tables_figures_and_tracks_have_none_over_relations(cli):
    words = ["compare", "twinre", "alignre", "--out", REPOSITORY / "leaderboards"]
    table = " ".join(cli(*words).out.split())
    entries = json.loads(cli(*words, "--format", "json").out)
    assert {bool(entry["track"]) for entry in entries} == {True, False}
    for entry in entries:
        assert (entry["over_relations"] is None) == bool(entry["track"])
        for each in filter(None, (entry["over_splits"], entry["over_relations"])):
            p = "<0.001" if each["p"] < 0.001 else f"{each['p']:.3f}"
            assert (
                f"{entry['difference']:+.2f} [{each['low']:+.2f}, {each['high']:+.2f}] {p}" in table
            )


def test_a_method_names_its_only_row_and_its_settings_are_shown(cli):
    save_rows(**{"a (margin=1)": [3, 5], "b": [1, 2], "ab (margin=1)": [7, 9]})
    assert "a (margin=1) less b" in cli("compare", "a", "b").out
    [entry] = json.loads(cli("compare", "b", "a", "--format", "json").out)
    assert (entry["second"], entry["difference"]) == ("a (margin=1)", -2.5)

    save_rows(**{"a (margin=2)": [4, 6]})
    assert "Unknown row 'a'" in cli("compare", "a", "b").err
    save_rows(a=[2, 3])
    assert "a less b" in cli("compare", "a", "b").out


def test_a_stand_in_of_either_method_is_marked(cli):
    save_rows(a=[1, 2], b=[3, 5])
    save_rows({"setup": BLANK.setup.model_copy(update={"stand_ins": {"nli": "big"}})}, c=[1, 2])
    assert [cli("compare", *pair).out.count("‡") for pair in ("ab", "ac", "ca")] == [0, 2, 2]
    [entry] = json.loads(cli("compare", "a", "c", "--format", "json").out)
    assert entry["stand_ins"] == {"a": {}, "c": {"nli": "big"}}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("alignre alignr", "Did you mean 'alignre'"),
        ("alignre edited", "share no split"),
        ("alignre tuned", "share no split"),
        ("alignre alignre --suite smal", "Did you mean 'small'"),
    ],
)
def test_compare_says_why_it_cannot(cli, words, message):
    save_rows(alignre=[1, 2])
    save_rows({"data": "1"}, edited=[1, 2])
    save_rows({"kind": "tuning"}, tuned=[1, 2])
    result = cli("compare", *words.split())
    assert (result.code, message in result.err) == (2, True)

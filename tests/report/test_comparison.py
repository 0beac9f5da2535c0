import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel
from support import make_record, save_rows

from zsre_bench.report.comparison import difference
from zsre_bench.report.rows import make_rows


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
    else:
        assert gap.resolved == (ours != theirs)


def test_compare_pairs_only_the_shared_splits(cli):
    save_rows(a=[50, 61, 72, 99], b=[40, 50, 60])
    assert "+11.00 [+8.52, +13.48] a " in " ".join(cli("compare", "a", "b").out.split())
    assert "-11.00 [-13.48, -8.52] a " in " ".join(cli("compare", "b", "a").out.split())


def test_one_split_resolves_nothing(cli):
    save_rows(a=[90], b=[10])
    assert "unresolved" in cli("compare", "a", "b").out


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

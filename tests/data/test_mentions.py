import unicodedata

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from zsre_bench import Example
from zsre_bench.data.mentions import is_blank, locate


@pytest.mark.parametrize(
    ("text", "entity", "start"),
    [
        ("Anna met Ann", "Ann", 9),
        ("Ann met Ann", "Ann", 0),
        ("(Ann's)", "Ann", 1),
        ("În București, 😀 Ana", "Ana", 16),
        ("❤️Paris", "Paris", 2),
        ("北京是中国的首都", "中国", 3),
        ("He likes C++, not C", "C++", 9),
        ("New\n York", "New York", 0),
        (unicodedata.normalize("NFD", "José met Jose"), "Jose", 10),
        (unicodedata.normalize("NFD", "to București"), "București", 3),
    ],
)
def test_the_first_mention_as_whole_words_is_found(text, entity, start):
    assert locate(text, entity)[0] == start


@given(st.text("ab ș😀中\n#", min_size=1), st.data())
def test_character_spans_become_the_same_words(text, data):
    spans = st.tuples(st.integers(0, len(text) - 1), st.integers(1, 6))
    head, tail = ((s, min(s + n, len(text))) for s, n in (data.draw(spans), data.draw(spans)))
    assume(not any(is_blank(text[start:end]) for start, end in (head, tail)))
    example = Example.from_text(text, head, tail)
    for span, (start, end) in ((None, (0, None)), (example.head, head), (example.tail, tail)):
        assert example.text(span).replace(" ", "") == "".join(text[start:end].split())

import unicodedata

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from zsre_bench import Example
from zsre_bench.data.mentions import is_blank, locate, locate_pair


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


@pytest.mark.parametrize(
    ("text", "head", "tail", "starts"),
    [
        ("Mexico City is the capital of Mexico.", "Mexico City", "Mexico", (0, 30)),
        ("Mexico City is the capital of Mexico.", "Mexico", "Mexico City", (30, 0)),
        ("Mexico City is the capital of Mexico.", (0, 11), "Mexico", (0, 30)),
        ("Oslo Fjord, yes Oslo Fjord, by Oslo", "Oslo Fjord", "Oslo", (0, 31)),
        ("Ida named her daughter Ida.", "Ida", "Ida", (0, 23)),
        ("The Bank of Norway", "Bank of Norway", "Norway", (4, 12)),
        ("New York Times and York Times", "New York", "York Times", (0, 19)),
    ],
)
def test_a_mention_outside_the_other_entity_wins_where_there_is_one(text, head, tail, starts):
    assert tuple(start for start, _ in locate_pair(text, head, tail)) == starts


@given(st.lists(st.sampled_from("ab"), min_size=2, max_size=7), st.data())
def test_two_entities_overlap_only_if_they_must(words, data):
    text = " ".join(words)
    spans = [(a, b) for a in range(0, len(text), 2) for b in range(a + 1, len(text) + 1, 2)]
    head, tail = (text[slice(*data.draw(st.sampled_from(spans)))] for _ in range(2))
    heads, tails = ([s for s in spans if text[slice(*s)] == name] for name in (head, tail))
    first, second = locate_pair(text, head, tail)
    assert (first in heads, second in tails) == (True, True)
    can_be_apart = any(h[1] <= t[0] or t[1] <= h[0] for h in heads for t in tails)
    assert (first[1] <= second[0] or second[1] <= first[0]) == can_be_apart


@given(st.text("ab ș😀中\n#", min_size=1), st.data())
def test_character_spans_become_the_same_words(text, data):
    spans = st.tuples(st.integers(0, len(text) - 1), st.integers(1, 6))
    head, tail = ((s, min(s + n, len(text))) for s, n in (data.draw(spans), data.draw(spans)))
    assume(not any(is_blank(text[start:end]) for start, end in (head, tail)))
    example = Example.from_text(text, head, tail)
    for span, (start, end) in ((None, (0, None)), (example.head, head), (example.tail, tail)):
        assert example.text(span).replace(" ", "") == "".join(text[start:end].split())

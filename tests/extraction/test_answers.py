"""The default models, on model-written sentences whose answers any reader would agree on."""

import json
from pathlib import Path

import pytest

import zsre_bench

pytestmark = pytest.mark.system

ANSWERS = Path(__file__).with_name("answers")
RELATIONS = {"direction": "direction-relations.json", "type-constraints": "typed-relations.json"}
FILLER = "The weather stayed mild and the market was quiet all week. "


@pytest.fixture
def tiny_defaults():
    """Leaves the real defaults in place."""


@pytest.fixture(scope="module")
def extractor():
    return zsre_bench.Extractor()


def rows_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_nine_in_ten_rows_get_just_the_relations_that_they_state(extractor):
    wrong, count = [], 0
    for file in sorted(ANSWERS.glob("*.jsonl")):
        relations = ANSWERS / RELATIONS.get(file.stem, "relations.json")
        triples = list(extractor.extract(file, relations))
        for number, row in enumerate(rows_of(file)):
            expected = row["expected"] or []
            found = sorted(triple.relation for triple in triples if triple.document == number)
            count += 1
            if found != ([expected] if isinstance(expected, str) else expected):
                wrong.append((row, found))
    assert count > 40
    assert len(wrong) <= count / 10, wrong


def test_a_fact_in_a_long_text_gets_the_answer_that_it_gets_alone(extractor):
    alone = rows_of(ANSWERS / "negation.jsonl")
    buried = [row | {"text": f"{FILLER * 130}{row['text']} {FILLER * 40}"} for row in alone]

    def scores(rows):
        return [t.score for t in extractor.extract(rows, ANSWERS / "relations.json", threshold=0)]

    assert len(scores(alone)) == 7 * len(alone)
    assert scores(buried) == pytest.approx(scores(alone), abs=1e-3)


def test_raw_text_gives_its_triples_and_no_others(extractor):
    text = "Mara Lind works for Telmar Systems. Olav Dahl was born in Bergen."
    triples = extractor.extract(text, ["works for", "born in"])
    assert [(t.head.text, t.relation, t.tail.text) for t in triples] == [
        ("Mara Lind", "works for", "Telmar Systems"),
        ("Olav Dahl", "born in", "Bergen"),
    ]


def test_examples_say_which_entity_is_the_head(extractor):
    for example, head in [
        ("<e1>Telmar</e1> has owned <e2>Lumen</e2> since May.", "Nordvik"),
        ("<e2>Telmar</e2> has owned <e1>Lumen</e1> since May.", "Calder"),
    ]:
        entities = [{"start": 0, "end": 7}, {"start": 13, "end": 19}]
        document = {"text": "Nordvik owns Calder.", "entities": entities}
        [triple] = extractor.extract(document, [{"name": "owner of", "examples": [example]}])
        assert triple.head.text == head

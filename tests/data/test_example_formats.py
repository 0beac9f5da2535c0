import gzip
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import json_lines

from zsre_bench import Example, Span, UserError
from zsre_bench.data.entries import read_entries

WORDS = ["Ada", "Lovelace", "left", "London", "."]
EXAMPLE = Example(tuple(WORDS), Span(0, 2), Span(3, 4))
PLAIN = {"text": " ".join(WORDS), "head": "Ada Lovelace", "tail": "London", "relation": "left"}
OPENNRE = {
    "token": WORDS,
    "h": {"name": "ada lovelace", "pos": [0, 2]},
    "t": {"name": "london", "pos": [3, 4]},
    "relation": "left",
}
NATIVE = {"tokens": WORDS, "h": ["ada lovelace", "Q1", [[0, 1], [4]]], "t": ["london", "Q2", [[3]]]}
WIKI = {
    "tokens": WORDS,
    "vertexSet": [{"lexicalInput": "1815-12-10", "tokenpositions": [0, 1]}],
    "edgeSet": [{"left": [0, 1], "right": [3], "kbID": "left"}, {"left": [3], "right": [4]}],
}
TACRED = {"token": WORDS, "subj_start": 0, "subj_end": 1, "obj_start": 3, "obj_end": 3}
ROW = "Ada Lovelace left London .,Ada Lovelace,London,left"
CSV = f"text,head,tail,relation\n{ROW}\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.jsonl", json_lines([PLAIN])),
        ("plain.txt", "\n" + json_lines([PLAIN]) + "\n\n"),
        ("plain.json", json.dumps(PLAIN, indent=1)),
        ("plain.jsonl.gz", gzip.compress(json_lines([PLAIN]).encode())),
        ("capitals.jsonl", json_lines([{k.title(): v for k, v in PLAIN.items()}])),
        ("offsets.jsonl", json_lines([{**PLAIN, "head": {"start": 0, "end": 12}}])),
        ("opennre.jsonl", json_lines([OPENNRE])),
        ("opennre.json", json.dumps([OPENNRE], indent=2)),
        ("native.json", json.dumps({"left": [NATIVE]})),
        ("wiki.json", json.dumps([WIKI])),
        ("tacred.json", json.dumps([{**TACRED, "relation": "left"}])),
        (
            "triplets.jsonl",
            json_lines(
                [{"triplets": [{"tokens": WORDS, "head": [0, 1], "tail": [3], "label": "left"}]}]
            ),
        ),
        ("clean.csv", CSV),
        ("CLEAN.CSV.GZ", gzip.compress(CSV.encode())),
        ("synonyms.csv", f"Sentence,Subject,Object,Label\n{ROW}\n"),
        ("both.csv", f"text,head,tail,relation,subject,label\n{ROW},Re: London,spam\n"),
        (
            "tagged.csv",
            'sentence,label\n<e2>Ada Lovelace</e2> left <e1>London</e1> .,"left(e2,e1)"',
        ),
        ("bom-crlf.csv", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("semicolons.csv", "sep=;\n" + CSV.replace(",", ";")),
        ("tabs.tsv", CSV.replace(",", "\t")),
        ("capitals.csv", f"Text, HEAD ,Tail,Relation\n{ROW}\n"),
        ("blank-rows.csv", f"\n,,,\ntext,head,tail,relation\n,,,\n{ROW}\n\n"),
        ("title.csv", f"My text, head and tail rows;;\n\n{CSV}"),
        ("empty-columns.csv", f",text,head,tail,relation,\n,{ROW},\n"),
        (
            "offsets.csv",
            "text,head_start,head_end,tail,relation\nAda Lovelace left London .,0,12.0,London,left",
        ),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_every_format_gives_the_same_example(write, name, content):
    [entry] = read_entries(write(name, content))
    assert (entry.example, entry.relation) == (EXAMPLE, "left")


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({**OPENNRE, "h": {"pos": [0, 10]}}, "count words, not characters"),
        ({**OPENNRE, "h": {"name": "Ada Lovelace", "pos": [0, 1]}}, "named 'Ada Lovelace'.*'Ada'"),
        ({**OPENNRE, "h": {"pos": [0.5, 2]}}, "not a whole number"),
        ({**OPENNRE, "token": " ".join(WORDS)}, "list of strings"),
        ({**PLAIN, "tail": "Paris"}, "'Paris' does not occur"),
        ({**PLAIN, "tail": {"start": 3, "end": 99}}, "do not fit"),
        ({**PLAIN, "tail": {"name": "London", "start": 3, "end": 4}}, "named 'London'"),
        ({**PLAIN, "text": "Ada Lovelace \u200b", "tail": "\u200b"}, "no visible character"),
        ({"text": "Ada left."}, "needs text, head and tail, and this one has no head"),
        ({"body": "Ada left.", "who": "Ada"}, "no text. Its fields are: body, who. Also read"),
        ({**PLAIN, "tail_offset": 3}, "named 'London', but the characters 3 to 9"),
        ({"text": "<e1>Ada</e1> left <e2>London"}, "each of <e1>"),
        ({**WIKI, "edgeSet": []}, "no edge"),
        ({**PLAIN, "text": "a " * 600_000}, "longer than 1,000,000"),
        ({**PLAIN, "text": PLAIN["text"] + "\ud800"}, "not UTF-8"),
        ([1, 2], "must be an object"),
    ],
)
def test_a_bad_row_is_named_with_its_file_line_and_cause(write, record, cause):
    with pytest.raises(UserError, match=f"rows.jsonl, line 2: .*{cause}"):
        list(read_entries(write("rows.jsonl", json_lines([PLAIN, record]))))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json_lines([PLAIN]) + '{"text": "cut', "line 2: not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("sentence,e1,e2\na,b,c\n", "begins with: sentence, e1, e2.*text, head and tail.*DocRED"),
        ("text,head,tail\nAda, then, left London,Ada,London\n", "line 2: more cells than columns"),
        ('text,head,tail\n"Ada left,Ada,left\nAda left,Ada,left\n', "line 2: unexpected end"),
        ("text,head,tail,Text\na b,a,b,c\n", "'text' is given twice"),
        (CSV.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(write, content, cause):
    with pytest.raises(UserError, match=cause):
        list(read_entries(write("rows", content)))


def test_further_wiki_edges_are_counted(write, caplog):
    assert len(list(read_entries(write("wiki.json", json.dumps([WIKI, WIKI]))))) == 2
    assert "left out 2 others" in caplog.text


@pytest.mark.parametrize("name", ["a|b", "<b>", "=1+1", "no", "NA", "007"])
def test_a_relation_name_stays_text(write, name):
    [entry] = read_entries(write("rows.csv", CSV.replace(",left\n", f",{name}\n")))
    assert entry.relation == name


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text('{}[]":,;\n textheadil0'))
def test_any_content_gives_entries_or_a_user_error(write, content):
    for prefix in ("", "text,head,tail\n", '{"text": '):
        try:
            entries = list(read_entries(write("rows", prefix + content)))
        except UserError as error:
            assert str(error).startswith("rows")
        else:
            assert all(entry.example.text(entry.example.head) for entry in entries)


def test_real_samples_of_each_format_are_read(real_data):
    paths = [*(real_data / "formats").iterdir(), real_data / "upstream" / "val_pubmed.json"]
    first = {path.name.split(".")[0]: next(read_entries(path)) for path in sorted(paths)}
    assert {name: entry.relation for name, entry in first.items()} == {
        "fewrel_native": "P177",
        "relationprompt": "P551",
        "wiki80": "place served by transport hub",
        "zsbert_wiki": "P1001",
        "val_pubmed": "biological_process_involves_gene_product",
    }
    assert all(list(read_entries(path)) for path in paths)


def test_a_wrapper_key_is_not_taken_for_a_relation(write):
    [entry] = read_entries(write("rows.json", json.dumps({"data": [PLAIN]})))
    assert entry.relation == "left"
    with pytest.raises(UserError, match="it has another relation"):
        list(read_entries(write("rows.json", json.dumps({"a": [PLAIN], "b": [PLAIN]}))))


@pytest.mark.parametrize("row", [PLAIN, NATIVE])
def test_splits_are_not_taken_for_relations(write, row):
    with pytest.raises(UserError, match=r"keys \(train, test\) name splits"):
        list(read_entries(write("rows.json", json.dumps({"train": [row], "test": [row]}))))


def test_offsets_count_a_leading_space_and_a_cut_word_is_reported(write, caplog):
    rows = "text,head_start,head_end,tail\n Anna met Bob,1,5,Bob\nAnna met Bob,0,3,Bob\n"
    examples = [entry.example for entry in read_entries(write("rows.csv", rows))]
    assert [example.text(example.head) for example in examples] == ["Anna", "Ann"]
    assert "1 rows have a span that cuts a word" in caplog.text

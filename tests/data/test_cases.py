"""Small model-written files in the formats that people have."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import json_lines, record_files, trivial

from zsre_bench import Relation, UserError
from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.document_formats import as_document
from zsre_bench.data.entries import read_entries
from zsre_bench.data.relation_formats import relations_named_in

CASES = Path(__file__).with_name("cases")
ONE_TRIPLE = """brat.ann brat.txt conll04-bilou.json conll04-spert.json deepke-sentence-column.csv
doccano.jsonl docred.json glirel.jsonl label-studio.json nyt-triple-list.json prodigy.jsonl
scierc.jsonl wikizsl-name-as-word-list.json"""


def marked(path):
    """Each row as its text, with the head in [] and the tail in <>, and its relation."""
    rows = []
    for entry in read_entries(Path(path)):
        words, example = list(entry.example.words), entry.example
        for (start, end), (left, right) in ((example.head, "[]"), (example.tail, "<>")):
            words[start] = left + words[start]
            words[end - 1] += right
        rows.append(f"{' '.join(words)} = {entry.relation}")
    return rows


def case(name):
    content = json.loads((CASES / name).read_text())
    return content[0] if isinstance(content, list) else content


@pytest.mark.parametrize("name", ONE_TRIPLE.split())
def test_each_format_gives_its_triple(name, caplog):
    assert marked(CASES / name) == ["[Mara Lind] works for <Telmar Systems> . = works_for"]
    assert not caplog.text


@pytest.mark.parametrize("name", [name for name in ONE_TRIPLE.split() if ".json" in name])
def test_positions_may_be_floats_as_a_data_frame_writes_them(write, name):
    content = json.loads((CASES / name).read_text(), parse_int=float)
    assert marked(write(name, json.dumps(content))) == marked(CASES / name)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        (
            "tail-inside-head.jsonl",
            [
                "The [University of Oslo] is in <Oslo> . = located_in",
                "[Ida] named her daughter <Ida> . = parent_of",
            ],
        ),
        (
            "deepke-offsets-ignored.csv",
            ["Mara Lind was born in Bergen. [Olav Dahl] lives in <Bergen> . = lives_in"],
        ),
        (
            "unquoted.tsv",
            [
                '" [Blue Hour] is by <the Larks> . = by',
                "[Ada] met <Bo> . = met",
                '[Ann] said of <Oslo> : wow " = said',
            ],
        ),
        ("semeval.txt", ["The <flood> followed a week of [rain] . = Cause-Effect"]),
        ("hf-few-rel.jsonl", ["[Mara Lind] works for <Telmar Systems> . = P108"]),
    ],
)
def test_the_right_mentions_are_read(name, rows):
    assert marked(CASES / name) == rows


def test_hugging_faces_fewrel_brings_its_names():
    [relation] = load_dataset(str(CASES / "hf-few-rel.jsonl")).relations.values()
    assert relation == Relation("P108", "employer", "organisation that the person works for")


def test_wiki_zsl_in_a_folder_may_name_entities_unlike_their_words(write):
    row = case("wikizsl-name-as-word-list.json")
    row["h"]["name"] = ["M.", "Lind"]
    write("data/wikizsl/Examples.JSON", json.dumps([row]))
    assert len(load_dataset("wikizsl", Path("data"))) == 1


@pytest.mark.parametrize(
    ("name", "types"),
    [
        ("brat.ann", ("PER", "ORG")),
        ("conll04-bilou.json", ("Peop", "Org")),
        ("scierc.jsonl", ("person", "organisation")),
        *[(name, ("PER", "ORG")) for name in ("docred.json", "glirel.jsonl", "label-studio.json")],
    ],
)
def test_entity_types_are_kept(name, types):
    [entry] = read_entries(CASES / name)
    assert (entry.fields["head"]["type"], entry.fields["tail"]["type"]) == types


def test_a_row_of_a_long_document_has_the_sentences_of_its_triple(write):
    sentences = [["Ann", "sang", "."], ["Bo", "met", "Ann", "."], ["Cy", "left", "."]]
    ann = [{"pos": [0, 1], "sent_id": 0}, {"pos": [2, 3], "sent_id": 1}]
    vertices = [ann, *([{"pos": [0, 1], "sent_id": n}] for n in (1, 2))]
    labels = [{"h": 1, "t": 0, "r": "met"}, {"h": 2, "t": 0, "r": "left"}]
    docred = {"sents": sentences, "vertexSet": vertices, "labels": labels}
    scierc = {
        "sentences": sentences,
        "relations": [[], [[3, 3, 5, 5, "met"]], [[7, 7, 5, 5, "left"]]],
    }
    expected = ["[Bo] met <Ann> . = met", "Bo met <Ann> . [Cy] left . = left"]
    assert marked(write("both.jsonl", json_lines([docred, scierc]))) == expected * 2


def test_a_row_of_a_text_without_sentences_has_the_words_near_its_triple(write):
    record = {"text": "before " * 9000 + "Ann met Bo" + " after" * 9000}
    [entry] = read_entries(
        write("a.json", json.dumps(record | {"triple_list": [["Ann", "r", "Bo"]]}))
    )
    assert set(entry.example.words) == {"before", "Ann", "met", "Bo", "after"}
    assert 3900 < len(entry.example.text()) < 4020


def test_bio_tags_part_neighbouring_entities(write):
    record = {"tokens": list("abcde"), "tags": ["B-X", "I-X", "B-X", "I-Y", "O"]}
    record["relations"] = [{"head": 0, "tail": 2, "type": "r"}]
    assert marked(write("a.json", json.dumps(record))) == ["[a b] c <d> e = r"]


@pytest.mark.parametrize(("direction", "heads"), [("left", "T"), ("bi", "MT")])
def test_label_studios_arrows_and_annotations(write, direction, heads):
    task = case("label-studio.json")
    cancelled = case("label-studio.json")["annotations"][0] | {"was_cancelled": True}
    task["annotations"][0]["result"][2]["direction"] = direction
    task = {
        "data": {"body": task["data"]["text"]},
        "annotations": [*task["annotations"] * 2, cancelled],
    }
    rows = marked(write("tasks.json", json.dumps([task])))
    assert "".join(re.search(r"\[(.)", row)[1] for row in rows) == heads


def test_texts_without_an_accepted_relation_are_counted(write, caplog):
    task = case("prodigy.jsonl")
    tasks = [task | {"answer": "reject"}, task, task | {"relations": []}]
    assert len(marked(write("tasks.jsonl", json_lines(tasks)))) == 1
    assert "2 texts have no accepted relation" in caplog.text


def test_a_folder_of_brat_files_is_a_dataset(write):
    write("notes/b.txt", "North and South America\r\nhired Bo")
    lines = ["R1\thired Arg2:T2 Arg1:T1\t", "T1\tLOC 0 5;16 23\tNorth America", "T2\tPER 31 33\tBo"]
    lines += [
        "T3\tHire 25 30\thired",
        "E1\tHire:T3 Who:T2",
        "R2\tof Arg1:E1 Arg2:T2",
        "#1\tNote T1\tx",
    ]
    write("notes/b.ann", "\r\n".join(lines))
    for name in ("brat.txt", "brat.ann"):
        shutil.copy(CASES / name, "notes")
    assert marked("notes")[:2] == [
        "[North and South America] hired <Bo> = hired",
        "North and South America [hired] <Bo> = of",
    ]
    assert len(load_dataset("notes")) == 3


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("conll04-spert.json", '"tail": 1', '"tail": -1', "names the entity -1"),
        ("conll04-spert.json", '"end": 6', '"end": 60', "do not fit 7 words"),
        ("conll04-bilou.json", '"O", "O", ', "", "5 tags for 7 tokens"),
        ("glirel.jsonl", '"position": [0, 1]', '"position": [0, 2]', "named 'Mara Lind'"),
        ("doccano.jsonl", '"end_offset": 34', '"end_offset": 99', "do not fit"),
        (
            "doccano.jsonl",
            "from_id",
            "source",
            "fields id, text, entities, relations needs 'from_id'",
        ),
        ("label-studio.json", '"start": 20', '"start": 22', "named 'Telmar Systems'"),
        ("nyt-triple-list.json", '["Mara Lind"', '["Mara Lund"', "does not occur"),
        ("brat.ann", "20 34", "22 34", "line 2: the entity is named"),
        ("brat.ann", "Arg2:T2", "Arg2:T9", "line 3: .*entity 'T9'"),
        ("semeval.txt", "Comment:", "2\tNo tags here.", "line 3: expected a sentence"),
    ],
)
def test_a_fault_in_a_document_is_named(write, name, old, new, cause):
    shutil.copy(CASES / "brat.txt", ".")
    content = (CASES / name).read_text()
    assert old in content
    with pytest.raises(UserError, match=f"{name}.*{cause}"):
        marked(write(name, content.replace(old, new)))


@pytest.mark.parametrize("name", ["no_relation", "Other", "NA", "P0"])
def test_the_class_for_none_is_no_relation_unless_the_user_says_so(write, caplog, name):
    text = (CASES / "no-relation-class.jsonl").read_text()
    path = write("rows.jsonl", text.replace("no_relation", name))
    dataset = load_dataset(str(path))
    assert (len(dataset.relations), dataset.unrelated) == (6, {name: 1})
    assert f"'{name}' looks like the class for no relation" in caplog.text
    assert name not in [relation.id for relation in relations_named_in(path)]
    assert name in load_dataset(str(path), none="").relations


def test_the_user_can_name_the_class_for_none(cli, write, suite):
    write(
        "rows.jsonl", (CASES / "no-relation-class.jsonl").read_text().replace("no_relation", "nix")
    )
    trivial()
    words = ["--methods", "trivial", "--plugins", "plugins", "--suite", suite, "--m", 4]
    words += ["--datasets", "rows.jsonl", "--splits", 0, 1, 2]
    assert "Did you mean 'nix'" in cli("run", *words, "--none", "nixx").err
    assert cli("run", *words, "--none", "nix").code == 0
    records = [json.loads(path.read_text()) for path in record_files()]
    assert len(records) == 3
    assert all(
        "nix" not in r["data"]["test_relations"] and "--none nix" in r["command"] for r in records
    )


def test_the_real_conll04_and_semeval_files_have_their_published_counts(real_data, caplog):
    names = ["conll04_dev.json", "conll04_test.json", "TRAIN_FILE.TXT", "TEST_FILE_FULL.TXT"]
    datasets = [load_dataset(str(real_data / "upstream" / name), none="") for name in names]
    assert list(map(len, datasets)) == [343, 422, 8000, 2717]
    assert (len(datasets[3].rows["Other"]), len(datasets[3].relations)) == (454, 10)
    for name, counts in zip(names, [(231, 3260), (288, 3822)], strict=False):
        documents = list(map(as_document, json.loads((real_data / "upstream" / name).read_bytes())))
        pairs = sum(len(each.entities) * (len(each.entities) - 1) for each in documents)
        assert (len(documents), pairs) == counts
    assert not caplog.text

"""The `adapt` hook, and relations' examples, on methods whose vectors are known."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from support import batch_of, board, build, json_lines

import zsre_bench
from zsre_bench import Predictor, UserError
from zsre_bench.methods import stack

PART = '''\
"""Adapts."""
from dataclasses import replace
from zsre_bench import Adaptation, Part, Traits, hookimpl

class Own(Part):
    traits = Traits(transductive={transductive})

    @hookimpl
    def adapt(self, relations, prototypes, read):
        return {result}
'''


@pytest.fixture
def part(write):
    def part(result, name="own", transductive=False):
        write(f"plugins/{name}.py", PART.format(result=result, transductive=transductive))

    return part


def with_examples(demo, relations, count):
    """The last rows of each, which no test asks about."""
    return [
        replace(r, examples=tuple(row.example for row in demo.rows[r.id][-count:]))
        for r in relations
    ]


@pytest.mark.parametrize("method", ["twinre", "alignre", "ceda", "zsbert", "rbert"])
def test_an_example_raises_its_relation_and_leaves_the_others_scores_alone(tiny, demo, method):
    rows = batch_of(demo)
    built, (first, *others) = build(method, tiny, rows.relations), rows.relations
    before = built.scorer(rows.relations)(rows.examples)
    after = built.scorer([replace(first, examples=rows.examples[4:5]), *others])(rows.examples)
    assert (after - before)[:, 0].argmax() == 4
    assert after[4, 0] > before[4, 0]
    assert torch.equal(after[:, 1:], before[:, 1:])


def test_examples_act_alike_in_any_order_and_among_any_sentences(tiny, demo):
    rows = batch_of(demo)
    built, relations = (
        build("alignre", tiny, rows.relations),
        with_examples(demo, rows.relations, 3),
    )
    scores = built.scorer(relations)(rows.examples)
    turned = built.scorer([replace(r, examples=r.examples[::-1]) for r in relations[::-1]])
    alone = torch.cat([turned([example]) for example in rows.examples])
    torch.testing.assert_close(alone.flip(1), scores, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(("method", "readings"), [("twinre", 1), ("twinre+cluster", 3)])
def test_sheets_with_the_same_rows_share_an_encoding_unless_a_part_adapts(
    tiny, demo, monkeypatch, method, readings
):
    monkeypatch.setattr(stack, "CHUNK", 4)
    rows = batch_of(demo)
    built, encoded = build(method, tiny, rows.relations), []
    sheets = [replace(rows, relations=with_examples(demo, rows.relations, n)) for n in (1, 2, 3)]
    apart, sentences = [built.scores(sheet) for sheet in sheets], built.sentences
    monkeypatch.setattr(built, "sentences", lambda given: encoded.extend(given) or sentences(given))
    torch.testing.assert_close(built.scores_of_each(sheets), apart, atol=0, rtol=0)
    assert sum(example is rows.examples[0] for example in encoded) == readings


def test_examples_count_as_they_did_for_the_tracks_version(tiny, demo):
    rows = batch_of(demo)
    score = build("twinre", tiny, rows.relations).scorer(with_examples(demo, rows.relations, 2))
    expected = pytest.approx([0.4585, 0.2864, 0.3572], abs=1e-3)
    assert score(rows.examples[:1])[0].tolist() == expected, "Raise the few-shot track's version."


@pytest.mark.system
def test_a_real_model_learns_what_meaningless_names_stand_for(demo):
    rows = batch_of(demo, 4, 8)
    predictor = zsre_bench.train("twinre", suite="demo")
    relations = [
        {"name": f"kind {n}", "examples": relation.examples}
        for n, relation in enumerate(with_examples(demo, rows.relations, 5))
    ]

    def right(relations):
        found = zip(predictor.predict(rows.examples, relations), rows.labels, strict=True)
        return sum(each.relation == f"kind {label}" for each, label in found)

    assert right([each["name"] for each in relations]) < 16 < 24 < right(relations)


def test_predict_reads_examples_from_the_relations_file(cli, suite, write):
    zsre_bench.train("alignre", suite=suite, save="model")
    row = {"text": "Ada works for Telmar.", "head": "Ada", "tail": "Telmar"}
    rows = write("rows.jsonl", json_lines([row]))
    for lucky in ("a", "b"):
        relations = [{"name": name, "examples": [row] * 5 * (name == lucky)} for name in "ab"]
        done = cli("predict", "model", rows, "--relations", write("r.json", json.dumps(relations)))
        assert json.loads(done.out)["relation"] == lucky


def test_a_method_that_cannot_use_examples_says_so_once(demo, caplog):
    rows = batch_of(demo)
    predictor = Predictor(build("overlap", {}, rows.relations))
    for _ in range(2):
        predictor.predict(rows.examples, with_examples(demo, rows.relations, 1))
    assert caplog.text.count("'overlap' makes no use of the relations' examples") == 1


def test_an_examples_types_are_hidden_as_a_rows_are(tiny, demo, part):
    part("Adaptation(rescore=lambda r: r.scores * any(relations[0].examples[0].types))")
    rows = batch_of(demo)
    typed = replace(rows.relations[0], examples=(rows.examples[0].with_types("PER", "ORG"),))
    [found] = Predictor(build("alignre+own", tiny, [typed])).predict(rows.examples[:1], [typed])
    assert found.score == 0


def test_parts_rescore_in_turn_after_the_examples(tiny, demo, part):
    part("Adaptation(rescore=lambda reading: reading.scores + 1)", "raised")
    part("Adaptation(rescore=lambda reading: reading.scores * 2)", "doubled")
    rows = batch_of(demo)
    relations = with_examples(demo, rows.relations, 2)
    plain, both = (
        build(spec, tiny, rows.relations).scorer(relations)(rows.examples)
        for spec in ("alignre", "alignre+raised+doubled")
    )
    torch.testing.assert_close(both, (plain + 1) * 2)


def test_a_part_can_set_the_built_in_use_of_examples_aside(tiny, demo, part):
    part("Adaptation(rescore=lambda reading: read(reading.examples).scores)")
    rows = batch_of(demo)
    built = build("alignre+own", tiny, rows.relations)
    scores = built.scorer(with_examples(demo, rows.relations, 2))(rows.examples)
    assert torch.equal(scores, built.scorer(rows.relations)(rows.examples))


def test_a_method_without_prototypes_can_reword_its_candidates(demo, part):
    part("Adaptation(relations=[replace(o, id=r.id) for r, o in zip(relations, relations[::-1])])")
    rows = batch_of(demo)
    plain, reworded = (
        build(spec, {}, rows.relations).scores(rows) for spec in ("overlap", "overlap+own")
    )
    assert torch.equal(reworded, plain.flip(1))
    assert not torch.equal(reworded, plain)


@pytest.mark.parametrize(
    ("host", "result", "cause"),
    [
        ("alignre", "None", "returned nothing"),
        ("alignre", "prototypes", "returned Tensor, not an Adaptation"),
        ("alignre", "Adaptation(rescore=lambda r: r.scores[0])", "returned the shape"),
        ("alignre", "Adaptation(relations=relations)", "no part has `score_pairs`"),
        ("overlap", "Adaptation(relations=relations[::-1])", "ids and order"),
        ("overlap", "Adaptation(rescore=print)", "needs a method with prototypes"),
        ("overlap", "read(())", "needs a method with prototypes"),
    ],
)
def test_a_misuse_names_the_plugin(tiny, demo, part, host, result, cause):
    part(result)
    rows = batch_of(demo)
    with pytest.raises(UserError, match=f"`adapt` of own .*{cause}"):
        build(f"{host}+own", tiny, rows.relations).scores(rows)


CENTRING = "Adaptation(rescore=lambda reading: reading.scores - reading.scores.mean(0))"


def test_a_part_cannot_use_other_test_sentences_undeclared(suite, part):
    part(CENTRING)
    with pytest.raises(UserError, match=r"declare Traits\(transductive=True\)"):
        zsre_bench.run("alignre+own", m=5, suite=suite, plugins="plugins")


def test_a_transductive_part_gets_all_sentences_and_a_skewed_figure(cli, suite, part, monkeypatch):
    monkeypatch.setattr(stack, "CHUNK", 3)
    watch = "print(len(r.examples), file=open('sizes', 'a'), flush=True)"
    part(f"Adaptation(rescore=lambda r: {watch} or r.scores)", transductive=True)
    plain, apart = zsre_bench.run(["alignre", "alignre+own"], m=5, suite=suite, plugins="plugins")
    assert "20" in Path("sizes").read_text().split()
    assert (list(plain.tracks), list(apart.tracks)) == ([], ["skewed"])
    assert all(row["ranked"] for row in board(cli))
    first, second = Path("results/tiny-demo.md").read_text().split("\n## m = 5")[1:]
    assert "skewed" not in first
    assert "F1, skewed" in second
    assert f"| {apart.tracks['skewed'].figures['f1']:.2f} |" in " ".join(second.split())

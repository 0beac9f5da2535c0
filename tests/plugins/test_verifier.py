from collections import Counter
from dataclasses import replace
from itertools import permutations

import pytest
import torch
from support import batch_of, build
from torch.testing import assert_close

import zsre_bench
from zsre_bench import Example, Relation, Span, UserError

SENTENCE = Example.from_text("then Ada met Bo in New Ulm", "Ada", "Bo")


def claims_read(stack, monkeypatch):
    read, nli = [], stack.backbones["nli"]

    def logits(examples, template, fields, original=nli.logits):
        read.extend(each["claim"] for each in fields)
        return original(examples, template, fields)

    monkeypatch.setattr(nli, "logits", logits)
    return read


def test_a_claim_obeys_the_template_and_keeps_braces_in_names(tiny, monkeypatch):
    stack = build("verifier", tiny, ())
    read = claims_read(stack, monkeypatch)
    relations = [
        Relation("a", "met", "one two three four five six seven eight nine ten eleven twelve more"),
        Relation("b", "guest", template="{tail} hosted {head}."),
    ]
    stack.scorer(relations)([Example.from_text("{tail} met Bo", "{tail}", "Bo")] * 2)
    assert read == [
        "{tail} met Bo (one two three four five six seven eight nine ten eleven twelve).",
        "Bo hosted {tail}.",
    ]


def test_the_screen_spares_the_pairs_that_it_rules_out_and_leaves_the_rest(tiny, demo, monkeypatch):
    relations, words = batch_of(demo, 4).relations, ("bread", "has", "flour", "and", "salt")
    spans = [Span(n, n + 1) for n in range(4)]
    crowded = [Example(words, head, tail) for head, tail in permutations(spans, 2)]

    def scores(screen):
        stack = build("verifier", tiny, (), verifier__screen=screen)
        read = claims_read(stack, monkeypatch)
        return stack.scorer(relations)([*crowded, SENTENCE]), read

    (full, _), (screened, _) = scores(0), scores(1)
    assert_close(screened[-1], full[-1])  # a lone pair is not worth a screen
    limit = screened[:-1].flatten().sort().values[23:25].mean().item()
    found, read = scores(limit)
    assert_close(found, torch.where(screened >= limit, full, screened))
    assert Counter(" something" in claim for claim in read) == {True: 4 * 4, False: 24 + 4}


@pytest.mark.parametrize("label", ["spouse", "father"])
def test_only_an_asymmetric_relation_is_taught_as_false_when_swapped(tiny, label):
    seen = [Relation("a", label), Relation("b", "employs")]
    [verifier] = build("verifier", tiny, seen).parts
    stranger = Example.from_text("Cy employs Di", "Cy", "Di")
    lessons = [verifier.lesson(SENTENCE, seen[0], [stranger]) for _ in range(200)]
    true = {text for (_, text), *_ in lessons}
    false = {text for each in lessons for e, text in each[1:] if e == SENTENCE}
    assert true == {f"Ada {label} Bo.", f"Ada {label} something."}
    assert not true & false
    assert {"Ada employs Bo.", f"Ada {label} New Ulm.", f"New Ulm {label} Bo."} <= false
    assert (f"Bo {label} Ada." in false) == (label == "father")
    mentions = {e.text() for each in lessons for e, text in each[1:] if text == f"Ada {label} Bo."}
    traded = {"then New Ulm met Bo in Ada", "then Ada met New Ulm in Bo"}
    assert mentions == {*traded, "Ada employs Bo", "Bo employs Ada"}


def test_as_a_part_it_reorders_the_hosts_best_and_no_others(tiny, demo):
    rows = batch_of(demo, 6, 3)
    host, joined = (
        build(spec, tiny, rows.relations, verifier__host_weight=0).scores(rows)
        for spec in ("twinre", "twinre+verifier")
    )
    best = [each.topk(3).indices.sort().values for each in (host, joined)]
    assert torch.equal(*best)
    own = build("verifier", tiny, rows.relations).scores(rows)
    assert torch.equal(joined.gather(1, best[0]).argmax(1), own.gather(1, best[0]).argmax(1))
    assert not torch.equal(joined.argmax(1), host.argmax(1))


def test_no_benchmark_may_use_the_adapter(suite):
    with pytest.raises(UserError, match="tuned on all of FewRel's relations"):
        zsre_bench.run("verifier", m=5, suite=suite, settings={"models.nli": "adapter:fewrel"})


def test_a_template_needs_both_entities():
    with pytest.raises(ValueError, match="needs both"):
        replace(Relation("a", "a"), template="{head} works")


@pytest.mark.parametrize("template", ["", "{head} hosted {tail}."])
@pytest.mark.parametrize(
    ("count", "claim"), [(0, "Ada hosted Bo."), (1, "Ada hosted Bo."), (2, "Bo hosted Ada.")]
)
def test_examples_that_agree_turn_a_claim_around(tiny, monkeypatch, template, count, claim):
    stack, read = build("verifier", tiny, ()), []

    def log_odds(claims):
        read.extend(text for _, text in claims)
        return torch.tensor([3.0 * (text == "Di hosted Cy.") for _, text in claims])

    monkeypatch.setattr(stack.parts[0], "log_odds", log_odds)
    examples = (Example.from_text("Cy stayed with Di", "Cy", "Di"),) * count
    stack.scorer([Relation("a", "hosted", template=template, examples=examples)])([SENTENCE])
    assert read[-1] == claim

from dataclasses import replace

import pytest
import torch
from support import batch_of, build
from torch.testing import assert_close
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from zsre_bench import EntityTypes, Example, Relation, Step
from zsre_bench.methods.fitting import fit

EXAMPLE = Example.from_text("The river crosses the old city .", "river", "old city")


def test_entailment_takes_the_best_wordings_probability(tiny):
    model = AutoModelForSequenceClassification.from_pretrained(tiny["nli"])
    tokenizer = AutoTokenizer.from_pretrained(tiny["nli"])

    def chance(wording):
        inputs = tokenizer(EXAMPLE.text(), f"river {wording} old city .", return_tensors="pt")
        return model(**inputs).logits.softmax(1)[0, 1].item()

    relations = [Relation("a", "is in", aliases=("is a part of the", "by")), Relation("b", "made")]
    scores = build("entailment", tiny, relations).scorer(relations)([EXAMPLE])
    expected = [max(map(chance, ["is in", "is a part of the", "by"])), chance("made")]
    assert scores[0].tolist() == pytest.approx(expected, abs=1e-4)


def test_reranking_puts_the_best_k_in_the_cross_encoders_order_and_leaves_the_rest(tiny, demo):
    rows = batch_of(demo, 5, 4)
    stack = build("emma", tiny, rows.relations)
    recall = stack.match(stack.sentences(rows.examples).vectors, stack.prototypes(rows.relations))
    before = recall.argsort(descending=True)
    lists = [[rows.relations[n] for n in best] for best in before[:, :2].tolist()]
    head = stack.parts[-1].head[-1]
    with torch.no_grad():  # so that a random cross-encoder overrules about half of the rows
        head.bias[1] += stack.parts[-1].logits(rows.examples, lists).diff().mean().neg()
    choices = stack.parts[-1].logits(rows.examples, lists).argsort(descending=True)
    after = stack.scorer(rows.relations)(rows.examples).argsort(descending=True)
    assert set(choices[:, 0].tolist()) == {0, 1}
    assert torch.equal(after[:, :2], before.gather(1, choices))
    assert torch.equal(after[:, 2:], before[:, 2:])


def test_layer_rate_moves_only_the_new_layers_at_its_own_rate(tiny, demo):
    rows = batch_of(demo)
    options = {"readout__positions": ["head", "tail"], "layer_rate__learning_rate": 0.5}
    options |= {"alignre__learning_rate": 0.001, "alignre__epochs": 1, "alignre__margin": 9}
    stack = build("alignre+readout+layer_rate", tiny, rows.relations, **options)
    before = {name: weight.detach().clone() for name, weight in stack.named_parameters()}
    fit(stack, rows)
    moved = {k: (w.detach() - before[k]).abs().max().item() for k, w in stack.named_parameters()}
    # AdamW's first step is as long as its rate.
    assert min(v for k, v in moved.items() if "reduce" in k) == pytest.approx(0.5, rel=0.02)
    assert max(v for k, v in moved.items() if "reduce" not in k) == pytest.approx(0.001, rel=0.02)


def test_training_candidates_hold_the_gold_once_in_any_slot(tiny, demo):
    rows = batch_of(demo, 5, 8)
    lists, slots = Step(build("promptmatch", tiny, rows.relations), rows).candidates(3)
    assert set(slots.tolist()) == {0, 1, 2}
    for each, slot, label in zip(lists, slots, rows.labels, strict=True):
        assert (each[slot], len(set(each))) == (rows.relations[label], 3)


def test_rematching_reverses_the_classifiers_gradient_at_half_strength(tiny, demo):
    rows = batch_of(demo)
    typed = [replace(r, entity_types=EntityTypes(("a",), ("b",), r.label)) for r in rows.relations]
    rows = replace(rows, relations=tuple(typed))

    def gradient(reversal):
        options = {"rematching__reversal": reversal, "rematching__margin": -9}
        stack = build("rematching", tiny, typed, **options)
        stack.objectives(rows)[0].loss(rows).backward()
        return stack.parts[0].query.grad

    assert gradient(-1).abs().sum() > 0
    assert_close(gradient(0.5), -0.5 * gradient(-1))


def test_relationprompt_keeps_only_sentences_that_hold_their_entities(tiny, demo, monkeypatch):
    rows = batch_of(demo)
    method = build("relationprompt", tiny, rows.relations, relationprompt__samples=2).parts[0]
    method.context = replace(method.context, _unseen_names=("flows",))
    good = "Context : a meets b Head Entity : a , Tail Entity : b ."
    replies = iter([good, "nonsense", good.replace(": b", ": c"), good])
    monkeypatch.setattr(method.generator, "sample", lambda p, *a, **k: [next(replies) for _ in p])
    written = method.write_unseen(rows)
    assert written.examples == (Example.from_text("a meets b", "a", "b"),) * 2
    assert [relation.label for relation in written.relations] == ["flows"]


def test_sumask_drops_a_majority_of_no_and_prefers_the_least_uncertain(tiny, monkeypatch):
    relations = [Relation(name, name) for name in ("denied", "unsure", "certain")]
    stack = build("sumask", tiny, relations, sumask__samples=3)
    answers = {
        "denied": ["No.", "no", "yes"],
        "unsure": ["yes", "No", "it is"],
        "certain": ["yes"] * 3,
    }

    def reply(prompts):
        if "answer yes or no" in prompts[0].text:
            return [answer for each in answers.values() for answer in each]
        return ["the same"] * len(prompts)

    monkeypatch.setattr(stack.backbones["llm"], "reply", reply)
    denied, unsure, certain = stack.scorer(relations)([EXAMPLE])[0].tolist()
    assert denied < -4 < unsure < certain == pytest.approx(0, abs=1e-5)

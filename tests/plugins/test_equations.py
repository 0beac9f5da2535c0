"""Each numbered equation of the two papers, against values worked out without the plugins."""

import gzip
import json
from math import erf, exp, log, sqrt
from pathlib import Path

import pytest
import torch
import yaml
from support import MINILM, batch_of, build
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer

from zsre_bench import Example, Relation, Sentences, Step, Subset, Views
from zsre_bench.data.example_formats import make_entry

EXAMPLE = Example.from_text("The river crosses the old city .", "river", "old city")
RELATION = Relation("r", "crosses", "goes over the water", ("spans", "is over", "runs", "bridges"))
SEEN = [Relation(name, name) for name in "abc"]
# Three views and a missing one. The first two are at right angles, and the third is between them.
VIEWS = Views(
    torch.tensor([[[2.0, 0.0], [0.0, 1.0], [1.0, 1.0], [9.0, 9.0]]]),
    torch.tensor([[True, True, True, False]]),
    ("label", "description", "alias", "alias"),
)


@pytest.fixture(scope="module")
def stock(tiny):
    """The states that transformers itself gives for text that is spelt out in full."""
    model = AutoModel.from_pretrained(tiny["encoder"])
    tokenizer = AutoTokenizer.from_pretrained(tiny["encoder"])

    def states(*texts, token="[CLS]"):
        inputs = tokenizer(*texts, return_tensors="pt")
        return model(**inputs).last_hidden_state[inputs.input_ids == tokenizer.vocab[token]]

    return states


def part(stack, name):
    return stack.parts[[each.plugin.name for each in stack.recipe.parts].index(name)]


def step_with(stack, scores, labels):
    relations = tuple(Relation(name, name) for name in "abcdefghijkl"[: len(scores[0])])
    step = Step(stack, Subset(relations, (EXAMPLE,) * len(labels), labels))
    step.scores = torch.tensor(scores)
    return step


def mix(weights):
    a, b, c = (weight / sum(weights) for weight in weights)
    return torch.tensor([[2 * a + c, b + c]])


def test_alignre_eq_1_to_4_weigh_the_three_masks(tiny, stock):
    stack = build("alignre", tiny, SEEN, alignre__mask_weights=[0.1, 0.2, 0.7])
    head, tail, relation = stock(
        "The # river # crosses the @ old city @ .",
        'The relation between [MASK] river and [MASK] old city is "[MASK]"',
        token="[MASK]",
    )
    expected = 0.1 * head + 0.2 * tail + 0.7 * relation
    assert_close(stack.sentences([EXAMPLE]).vectors[0], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("weighting", "function"), [("softmax", exp), ("linear", float)])
def test_alignre_eq_5_and_6_weigh_views_by_their_summed_cosines(tiny, weighting, function):
    align = part(build("alignre", tiny, SEEN, align__weighting=weighting), "align")
    sums = [1 + 0 + sqrt(0.5), 0 + 1 + sqrt(0.5), sqrt(0.5) + sqrt(0.5) + 1]
    assert_close(align.aggregate(VIEWS), mix(list(map(function, sums))))


def test_alignre_eq_7_sums_margins_over_the_hardest_negative(tiny):
    stack = build("alignre", tiny, SEEN)
    scores = [[0.5, 0.45, 0.1], [0.2, 0.9, 0.3], [-0.1, -0.3, -0.4]]
    loss = part(stack, "alignre").loss(step_with(stack, scores, (0, 1, 2)))
    assert loss.item() == pytest.approx(0.05 + 0 + 0.4)


def test_alignre_draws_seven_of_the_other_prototypes(tiny):
    stack = build("alignre", tiny, SEEN)
    step = step_with(stack, [[9.0, 1.0] + [0.0] * 10] * 4000, (0,) * 4000)
    assert step.hardest_negatives(among=7).mean().item() == pytest.approx(7 / 11, abs=0.03)


def test_a_batch_of_one_relation_gives_a_finite_loss_and_gradient(tiny, demo):
    rows = batch_of(demo, relations=1)
    for method in ("alignre", "zsbert", "ceda"):
        stack = build(method, tiny, rows.relations)
        stack.objectives(rows)[-1].loss(rows).backward()
        assert all(weight.grad.isfinite().all() for weight in stack.parameters())


def test_ceda_eq_1_and_2_read_cls_of_the_emphasised_sentence(tiny, stock):
    expected = stock("The river crosses the old city . Subject: river, Object: old city")
    assert_close(
        build("ceda", tiny, SEEN).sentences([EXAMPLE]).vectors, expected, atol=1e-4, rtol=0
    )


def test_ceda_eq_3_contrasts_two_dropout_masks(tiny, demo, monkeypatch):
    rows = batch_of(demo, relations=2, rows=1)
    stack = build("ceda", tiny, rows.relations, simcse__temperature=0.5).train()
    simcse = part(stack, "simcse")
    read, rates = simcse.encoder.read, []

    def known_vectors(*arguments):
        [cls] = read(*arguments)
        assert not torch.allclose(cls.first()[:2], cls.first()[2:])
        rates.append(simcse.encoder.model.embeddings.dropout.p)
        return [simcse.encoder.group(torch.tensor([[1.0, 0], [0, 2], [3, 4], [0, 1]]), [1] * 4)]

    monkeypatch.setattr(simcse.encoder, "read", known_vectors)
    first, second = exp(1.2) / (exp(1.2) + exp(0)), exp(2) / (exp(1.6) + exp(2))
    assert simcse.contrast(Step(stack, rows)).item() == pytest.approx(-log(first * second) / 2)
    assert (rates, simcse.encoder.model.embeddings.dropout.p) == ([0.2], 0.1)


def test_ceda_eq_4_has_three_views_and_averages_all_aliases(tiny, stock):
    views = part(build("ceda", tiny, SEEN), "ceda").build_prototype([RELATION, SEEN[0]])
    aliases = sum(stock(alias) for alias in RELATION.aliases) / 4
    expected = torch.cat([stock("crosses"), stock("goes over the water"), aliases])
    assert_close(views.vectors[0], expected, atol=1e-4, rtol=0)
    assert views.mask.tolist() == [[True, True, True], [True, False, False]]


def test_ceda_eq_5_to_7_weigh_views_by_a_network_and_their_sum(tiny):
    dynamic = part(build("ceda", tiny, SEEN), "dynamic")
    first, _, second = dynamic.importance
    first.weight.data, first.bias.data = torch.tensor([[1.0, -1.0]]), torch.tensor([0.5])
    second.weight.data, second.bias.data = torch.tensor([[2.0]]), torch.tensor([0.25])

    def importance(x, y):
        hidden = x - y + 0.5
        return 2 * hidden * (1 + erf(hidden / sqrt(2))) / 2 + 0.25 + (x + y)

    weights = [exp(importance(*view)) for view in [(2, 0), (0, 1), (1, 1)]]
    assert_close(dynamic.aggregate(VIEWS), mix(weights))


def test_ceda_eq_8_is_cross_entropy_at_temperature_0_02(tiny):
    stack = build("ceda", tiny, SEEN)
    loss = part(stack, "ceda").loss(step_with(stack, [[0.10, 0.08], [0.02, 0.06]], (0, 0)))
    assert loss.item() == pytest.approx((log(1 + exp(-1)) + log(1 + exp(2))) / 2)


def test_ceda_eq_9_takes_the_nearest_by_cosine(tiny):
    scores = build("ceda", tiny, SEEN).match(
        torch.tensor([[3.0, 4]]), torch.tensor([[9.0, 0], [0, 1]])
    )
    assert_close(scores, torch.tensor([[0.6, 0.8]]))


@pytest.mark.parametrize(
    ("name", "weights"), [("label", [1, 0, 0]), ("description", [0, 1, 0]), ("mean", [1, 1, 1])]
)
def test_the_fixed_aggregators(tiny, name, weights):
    assert_close(part(build(f"ceda+{name}", tiny, SEEN), name).aggregate(VIEWS), mix(weights))


def test_zsbert_adds_a_classifier_to_a_floored_margin(tiny):
    stack = build("zsbert", tiny, SEEN)
    zsbert = part(stack, "zsbert")
    torch.nn.init.zeros_(zsbert.classifier.bias)
    step = step_with(stack, [[9.0, 3.0], [-2.0, 5.0]], (0, 1))
    step.sentences = Sentences(torch.zeros(2, 32))
    assert zsbert.loss(step).item() == pytest.approx(0.4 * log(3) + 0.6 * (1.5 + 2.5))


def test_alignre_as_released_gives_the_released_codes_scores(real_data, fewrel):
    reference = yaml.safe_load(Path(__file__).with_name("alignre_scores.yaml").read_text())
    with gzip.open(real_data / "fewrel" / "examples.jsonl.gz") as file:
        lines = file.readlines()
    examples = [make_entry("", json.loads(lines[n])).example for n in reference["scores"]]
    relations = [fewrel.relations[name] for name in reference["relations"]]
    models = {"encoder": MINILM, "prototype_encoder": MINILM}
    options = {"alignre__mask_activation": "tanh_relu", "align__weighting": "linear"}
    scores = build("alignre", models, relations, **options).scorer(relations)(examples)
    assert_close(scores, torch.tensor(list(reference["scores"].values())), atol=1e-3, rtol=0)

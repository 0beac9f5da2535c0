"""Verifier (this project): an entailment model, tuned to say whether a sentence states a triple.

As a part, it rescores another method's best candidates.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations
from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from zsre_bench import (
    Adaptation,
    Classifier,
    Context,
    Example,
    Method,
    Relation,
    Span,
    Stage,
    Step,
    Template,
    Traits,
    hookimpl,
)

Claim = tuple[Example, str]

PAIR = Template("{sentence} [SEP] {claim}")
ANY_TAIL = "something"
SYMMETRIC = ("spouse", "sibling", "said to be the same as", "shares border with")
CROWD = 3  # tails of one head, from which a screen saves more than it costs
DESCRIPTION_WORDS = 12
EXAMPLES_READ = 16
TURNING_ODDS = 4.0  # log odds over a relation's examples, as one of them may mislead
NEARBY_SHARE = 0.1  # of the seen relations, which count as near to one


class Verifier(Method):
    version = 1
    traits = Traits(family="classification", resources="a model trained on entailment data")
    threshold = 0.88
    is_also_a_part = True

    def __init__(
        self,
        context: Context,
        nli: Classifier,
        *,
        screen: Annotated[float, Field(ge=0, le=1)] = 0.0,
        k: PositiveInt = 3,
        host_weight: float = 2.0,
        symmetric: tuple[str, ...] = SYMMETRIC,
        epochs: int = 1,
        batch_size: int = 8,
        learning_rate: float = 3e-5,
        warmup: float = 0.1,
    ) -> None:
        super().__init__()
        nli.freeze_words()
        self.nli = nli
        self.entails = nli.index_of("entailment")
        self.seen = context.seen
        self.screen = screen
        self.k = k
        self.host_weight = host_weight
        self.symmetric = set(symmetric)
        self.stage = Stage(
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            warmup=warmup,
            loss=self.contrast,
            clip_norm=1.0,
        )

    def log_odds(self, claims: Sequence[Claim]) -> Tensor:
        """[claims]: of entailment against the other classes. Equal claims are read once."""
        distinct = {(example.words, text): example for example, text in claims}
        fields = [{"claim": text} for _, text in distinct]
        logits = self.nli.logits(list(distinct.values()), PAIR, fields)
        others = torch.cat([logits[:, : self.entails], logits[:, self.entails + 1 :]], 1)
        place = {key: number for number, key in enumerate(distinct)}
        places = self.nli.device.tensor([place[example.words, text] for example, text in claims])
        return (logits[:, self.entails] - others.logsumexp(1))[places]

    @hookimpl
    def adapt(self, relations: Sequence[Relation]) -> Adaptation:
        """A name such as "killer" leaves open who is the head. The examples settle it."""
        worded = [turned(r) if self.reads_backwards(r) else r for r in relations]
        return Adaptation(relations=worded)

    def reads_backwards(self, relation: Relation) -> bool:
        if not (examples := relation.examples[:EXAMPLES_READ]):
            return False
        claims = [claim(example, r) for r in (relation, turned(relation)) for example in examples]
        forwards, backwards = self.log_odds(claims).view(2, -1).sum(1)
        return bool(backwards - forwards > TURNING_ODDS)

    @hookimpl
    def score_pairs(
        self, examples: Sequence[Example], relations: Sequence[Relation], scores: Tensor | None
    ) -> Tensor:
        if scores is not None:
            return self.rescore(examples, relations, scores)
        pairs = [(example, relation) for example in examples for relation in relations]
        claims = [claim(*pair) for pair in pairs]
        chances = self.nli.device.tensor([1.0] * len(claims))
        if crowded := crowded_claims(pairs) if self.screen else {}:
            chances[list(crowded)] = self.log_odds(list(crowded.values())).sigmoid()
        if left := (chances >= self.screen).nonzero()[:, 0].tolist():
            chances[left] = self.log_odds([claims[n] for n in left]).sigmoid()
        return chances.view(len(examples), -1)

    def rescore(
        self, examples: Sequence[Example], relations: Sequence[Relation], scores: Tensor
    ) -> Tensor:
        """The best k get the best score so far plus their probability; the rest keep theirs."""
        best = scores.topk(min(self.k, len(relations)))
        rows = zip(examples, best.indices.tolist(), strict=True)
        odds = self.log_odds([claim(example, relations[n]) for example, row in rows for n in row])
        spread = scores.std(1, correction=0, keepdim=True).clamp(min=1e-6)  # hosts' scales differ
        joint = odds.view_as(best.values) + self.host_weight * best.values / spread
        return scores.scatter(1, best.indices, best.values[:, :1] + joint.softmax(1))

    def contrast(self, step: Step) -> Tensor:
        """Each true claim must be entailed, and must beat four false ones."""
        rows = [(e, step.relations[n]) for e, n in zip(step.examples, step.labels, strict=True)]
        claims = []
        for example, relation in rows:
            strangers = [other for other, its in rows if its.id != relation.id]
            claims += self.lesson(example, relation, strangers)
        with self.nli.dropout(0):
            odds = self.log_odds(claims).view(len(rows), -1)
        truth = torch.zeros_like(odds)
        truth[:, 0] = 1
        return binary_cross_entropy_with_logits(odds, truth) - odds.log_softmax(1)[:, 0].mean()

    def lesson(self, example: Example, relation: Relation, strangers: list[Example]) -> list[Claim]:
        """The true claim, and then false ones. `strangers` are rows of other relations."""
        head, tail = example.text(example.head), example.text(example.tail)
        is_open = pick(range(4)) == 0
        wrong = [r for r in self.seen if r.id != relation.id] or [relation]
        own = vocabulary(relation)
        wrong.sort(key=lambda r: -len(own & vocabulary(r)) / len(own | vocabulary(r) | {""}))
        nearby = wrong[: max(5, round(NEARBY_SHARE * len(wrong)))]

        cases = [(example, relation, head, tail), (example, pick(nearby), head, tail)]
        if not (relation.symmetric or {relation.id, relation.label} & self.symmetric):
            cases.append((example, relation, tail, head))
        if names := example.other_names():
            name = example.text(pick(names))
            pairs = [(name, tail)] if is_open else [(name, tail), (head, name)]
            cases.append((example, relation, *pick(pairs)))
        # The same claim, where the two are only mentioned: their kinds alone must not decide.
        if names and pick(range(3)) > 0:
            entity, other = pick([example.head, example.tail][: 2 - is_open]), pick(names)
            traded = {entity: example.text(other), other: example.text(entity)}
            cases.append((renamed(example, traded), relation, head, tail))
        elif strangers:
            host = pick(strangers)
            first, second = pick(list(permutations([host.head, host.tail, *host.other_names()], 2)))
            cases.append((renamed(host, {first: head, second: tail}), relation, head, tail))
        while len(cases) < 5:
            cases.append((example, pick(wrong), *pick([(head, tail), (tail, head)])))
        return [(e, in_words(r, a, ANY_TAIL if is_open else b)) for e, r, a, b in cases]

    @hookimpl(tryfirst=True)  # so that a host's own stage stays last, and chooses its epoch
    def training_stages(self) -> list[Stage]:
        return [self.stage]


def claim(example: Example, relation: Relation, tail: str = "") -> Claim:
    head = example.text(example.head)
    return example, in_words(relation, head, tail or example.text(example.tail))


def crowded_claims(pairs: Sequence[tuple[Example, Relation]]) -> dict[int, Claim]:
    """By place, for heads with many tails: "Ada works for something" can rule them all out."""
    claims = [claim(*pair, ANY_TAIL) for pair in pairs]
    tails = defaultdict(set)
    for example, text in claims:
        tails[example.words, text].add(example.text(example.tail))
    return {
        n: (e, text) for n, (e, text) in enumerate(claims) if len(tails[e.words, text]) >= CROWD
    }


def in_words(relation: Relation, head: str, tail: str) -> str:
    """Head, name and tail in a row, whatever the name's grammar, and the description's start."""
    if relation.template:
        statement = filled(relation.template, head, tail)
    else:
        statement = f"{head} {relation.label} {tail}"
    gloss = " ".join(relation.description.split()[:DESCRIPTION_WORDS])
    return (
        f"{statement.removesuffix('.')} ({gloss})." if gloss else f"{statement.removesuffix('.')}."
    )


def turned(relation: Relation) -> Relation:
    template = relation.template or f"{{head}} {relation.label} {{tail}}"
    return replace(relation, template=filled(template, "{tail}", "{head}"))


def filled(template: str, head: str, tail: str) -> str:
    return re.sub(r"\{head}|\{tail}", lambda slot: head if slot[0] == "{head}" else tail, template)


def renamed(example: Example, names: dict[Span, str]) -> Example:
    """Only its words mean anything afterwards."""
    words = list(example.words)
    for (start, end), name in sorted(names.items(), reverse=True):
        words[start:end] = [name]
    whole = Span(0, len(words))
    return Example(tuple(words), whole, whole)


@cache
def vocabulary(relation: Relation) -> frozenset[str]:
    text = " ".join([relation.label, relation.description, *relation.aliases])
    return frozenset(re.findall(r"\w{4,}", text.lower()))


def pick[T](items: Sequence[T]) -> T:
    return items[int(torch.randint(len(items), ()))]

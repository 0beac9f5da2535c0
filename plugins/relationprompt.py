"""RelationPrompt (Chia et al., 2022): write sentences for the unseen names, and train on them."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import torch
from pydantic import NonNegativeInt
from torch import Tensor

from zsre_bench import (
    Context,
    Example,
    Generator,
    Method,
    Relation,
    Stage,
    Step,
    Subset,
    Traits,
    hookimpl,
)

WRITTEN = re.compile(r"Context : (.+) Head Entity : (.+) , Tail Entity : (.+) \.")
ATTEMPTS = 5  # rounds of sampling, after which a name keeps the sentences that it has


class RelationPrompt(Method):
    version = 1
    traits = Traits(
        family="generation",
        resources="sentences that it writes for the test relations' names",
        trains_on_unseen_names=True,
    )

    def __init__(
        self,
        context: Context,
        generator: Generator,
        extractor: Generator,
        *,
        samples: NonNegativeInt = 250,
        max_tokens: int = 128,
        epochs: int = 5,
        batch_size: int = 128,
        learning_rate: float = 3e-5,
        warmup: float = 0.2,
    ) -> None:
        super().__init__()
        self.context = context
        self.generator = generator
        self.extractor = extractor
        self.samples = samples
        self.max_tokens = max_tokens
        # No sentence is written for the dev relations, so they cannot judge an epoch.
        self.stage = Stage(
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            warmup=warmup,
            choose_epoch=False,
        )

    @hookimpl
    def training_stages(self) -> list[Stage]:
        writing = replace(self.stage, parameters=self.generator.parameters(), loss=self.writing)
        parameters = list(self.extractor.parameters())
        extracting = replace(self.stage, parameters=parameters, loss=self.extracting)
        return [writing, extracting, replace(extracting, rows=self.write_unseen)]

    @hookimpl
    def score_pairs(self, examples: Sequence[Example], relations: Sequence[Relation]) -> Tensor:
        """The log-probability of each whole label, with the entities forced."""
        repeated = [example for example in examples for _ in relations]
        scores, _ = self.extractor.log_likelihood(
            [context_of(example) for example in repeated],
            [f"{relation.label} ." for relation in relations] * len(examples),
            forced=[f"{entities_of(example)} , Relation :" for example in repeated],
        )
        return scores.view(len(examples), -1)

    def writing(self, step: Step) -> Tensor:
        prompts = [f"Relation : {step.relations[label].label} ." for label in step.labels]
        texts = [f"{context_of(example)} {entities_of(example)} ." for example in step.examples]
        likelihood, tokens = self.generator.log_likelihood(prompts, texts)
        return -likelihood.sum() / tokens.sum()

    def extracting(self, step: Step) -> Tensor:
        pairs = zip(step.examples, step.labels, strict=True)
        texts = [f"{entities_of(e)} , Relation : {step.relations[n].label} ." for e, n in pairs]
        prompts = [context_of(example) for example in step.examples]
        likelihood, tokens = self.extractor.log_likelihood(prompts, texts)
        return -likelihood.sum() / tokens.sum()

    def write_unseen(self, _: Subset) -> Subset:
        """Sample until each name has enough sentences that hold both of their entities."""
        names = self.context.unseen_names
        written: list[list[Example]] = [[] for _ in names]
        for _attempt in range(ATTEMPTS):
            wanted = [n for n, have in enumerate(written) for _ in range(self.samples - len(have))]
            prompts = [f"Relation : {names[n]} ." for n in wanted]
            seeds = torch.randint(2**31, (len(wanted),)).tolist()
            texts = self.generator.sample(prompts, seeds, max_tokens=self.max_tokens)
            for label, text in zip(wanted, texts, strict=True):
                if match := WRITTEN.fullmatch(text):
                    with suppress(ValueError):
                        written[label].append(Example.from_text(*match.groups(), apart=False))
        if short := {
            n: len(w) for n, w in zip(names, written, strict=True) if len(w) < self.samples
        }:
            note = "RelationPrompt wrote fewer than %d valid sentences for some names: %s"
            logging.getLogger("zsre_bench").warning(note, self.samples, short)
        return Subset(
            relations=tuple(Relation(name, name) for name in names),
            examples=tuple(example for have in written for example in have),
            labels=tuple(label for label, have in enumerate(written) for _ in have),
        )


def context_of(example: Example) -> str:
    return f"Context : {example.text()}"


def entities_of(example: Example) -> str:
    return (
        f"Head Entity : {example.text(example.head)} , Tail Entity : {example.text(example.tail)}"
    )

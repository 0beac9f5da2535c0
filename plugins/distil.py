"""A last stage, in which a method learns a teacher's scores for more pairs than have labels.

The teacher is asked only about seen relations, and pairs in their training sentences.
"""

from collections.abc import Sequence
from itertools import permutations

import torch
from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor
from torch.nn.functional import cross_entropy

from zsre_bench import Context, Example, Part, Stage, Step, Subset, Teacher, Traits, hookimpl


class Distil(Part):
    version = 1
    traits = Traits(resources="a teacher, which is not counted in its parameters")

    def __init__(
        self,
        context: Context,
        teacher: Teacher,
        *,
        pairs: NonNegativeInt = 2,  # more for each sentence, as far as its names allow
        temperature: PositiveFloat = 0.5,
        epochs: int = 1,
        batch_size: int = 32,
        learning_rate: float = 1e-4,
    ) -> None:
        super().__init__()
        self.teacher = teacher
        self.seen = context.seen
        self.column = {relation.id: number for number, relation in enumerate(self.seen)}
        self.pairs = pairs
        self.temperature = temperature
        self.answers: dict[Example, Tensor] = {}
        self.stage = Stage(
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            rows=self.lessons,
            loss=self.imitate,
        )

    def ask(self, examples: Sequence[Example]) -> Tensor:
        """[examples, seen]. The teacher is the slow one, so it reads each pair once."""
        if new := [e for e in dict.fromkeys(examples) if e not in self.answers]:
            self.answers |= zip(new, self.teacher.scores(new, self.seen), strict=True)
        return torch.stack([self.answers[example] for example in examples])

    def lessons(self, rows: Subset) -> Subset:
        """Each has the teacher's choice as its label, which puts that relation in its batch."""
        examples = [e for row in rows.examples for e in (row, *other_pairs(row, self.pairs))]
        return Subset(self.seen, tuple(examples), tuple(self.ask(examples).argmax(1).tolist()))

    def imitate(self, step: Step) -> Tensor:
        columns = self.teacher.device.tensor([self.column[r.id] for r in step.relations])
        wanted = standardised(self.ask(step.examples)[:, columns]) / self.temperature
        return cross_entropy(standardised(step.scores) / self.temperature, wanted.softmax(1))

    @hookimpl(trylast=True)
    def training_stages(self) -> list[Stage]:
        return [self.stage]


def other_pairs(example: Example, count: int) -> list[Example]:
    """At random among its entities and other names, in either order."""
    _, *pairs = permutations([example.head, example.tail, *example.other_names()], 2)
    return [Example(example.words, *pairs[n]) for n in torch.randperm(len(pairs))[:count].tolist()]


def standardised(scores: Tensor) -> Tensor:
    """Row by row, since one method gives cosines and another logits."""
    centred = scores - scores.mean(1, keepdim=True)
    return centred * (centred.square().mean(1, keepdim=True) + 1e-12).rsqrt()

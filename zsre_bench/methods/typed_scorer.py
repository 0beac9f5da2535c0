"""Scoring each example against only the relations that its entities' types allow."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock

import torch
from torch import Tensor

from zsre_bench.data.examples import Example, Relation
from zsre_bench.data.type_filter import Allowed
from zsre_bench.methods.stack import Stack

_KEPT_SETS = 32


@dataclass(frozen=True)
class Scored:
    """`scores` is [examples, relations], and -inf where a relation is not allowed."""

    scores: Tensor
    shortened: int


class TypedScorer:
    """Threads may share it."""

    def __init__(self, stack: Stack) -> None:
        self.recipe = stack.recipe
        self._stack = stack
        self._warned = False
        # Models and plugins hold state while they score, and one call already uses every core.
        self._turn = Lock()
        # Prototypes can take longer than a few sentences, and callers tend to repeat relations.
        self._scorer = lru_cache(maxsize=_KEPT_SETS)(stack.scorer)

    def usable(self, relations: Sequence[Relation]) -> list[Relation]:
        self.recipe.require_entity_types(relations, "the relations")
        if not (self.recipe.uses_examples or self._warned) and any(r.examples for r in relations):
            self._warned = True
            note = "'%s' makes no use of the relations' examples."
            logging.getLogger(__name__).warning(note, self.recipe.name)
        if not self.recipe.cls.traits.reads_example_types:
            relations = [relation.without_example_types() for relation in relations]
        if self.recipe.cls.entity_types == "unused":
            return [replace(relation, entity_types=None) for relation in relations]
        return list(relations)

    def __call__(
        self, examples: Sequence[Example], allowed: Sequence[Allowed], relations: Sequence[Relation]
    ) -> Scored:
        if not self.recipe.cls.traits.reads_example_types:
            examples = [example.without_types() for example in examples]
        groups = defaultdict(list)
        for row, columns in enumerate(allowed):
            if columns:
                groups[columns].append(row)
        scores, shortened = torch.full((len(examples), len(relations)), -torch.inf), 0
        with self._turn:
            for columns, rows in groups.items():
                score = self._scorer(tuple(relations[n] for n in columns))
                self._stack.take_shortened()
                found = score([examples[row] for row in rows])
                scores[torch.tensor(rows)[:, None], torch.tensor(columns)] = found
                shortened += self._stack.take_shortened()
        return Scored(scores, shortened)

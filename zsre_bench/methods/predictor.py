"""Labelling new sentences with a trained method."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from threading import Lock
from typing import Any

from zsre_bench.data.example_formats import make_entry
from zsre_bench.data.examples import Example, Relation
from zsre_bench.data.files import blaming
from zsre_bench.data.mentions import CUT_WORDS
from zsre_bench.data.relation_formats import RelationsLike, as_relations
from zsre_bench.errors import UserError
from zsre_bench.methods.stack import CHUNK, Stack

ExampleLike = Example | Mapping[str, Any]


@dataclass(frozen=True)
class Candidate:
    relation: str
    score: float


@dataclass(frozen=True)
class Prediction:
    """`relation` is the best one's id, or None if its `score` is below the threshold.

    `top` lists the best candidates, whatever the threshold.
    """

    relation: str | None
    score: float
    top: tuple[Candidate, ...]


class Predictor:
    """A trained method, from `zsre_bench.load` or `zsre_bench.train`. Threads may share it."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        # Models and plugins hold state while they score, and one call already uses every core.
        self._turn = Lock()
        # Prototypes can take longer than a few sentences, and callers tend to repeat relations.
        self._scorer = lru_cache(maxsize=1)(stack.scorer)

    def predict(
        self,
        examples: Iterable[ExampleLike],
        relations: RelationsLike,
        *,
        top_k: int = 1,
        threshold: float | None = None,
    ) -> list[Prediction]:
        """Choose a relation for each example. The relations need not have been seen in training.

        An example is an `Example`, or a mapping such as `{"text": ..., "head": ..., "tail": ...}`.
        `relations` is a file's path, a list of names, or a mapping from name to description.
        """
        return list(self.stream(examples, relations, top_k=top_k, threshold=threshold))

    def stream(
        self,
        examples: Iterable[ExampleLike],
        relations: RelationsLike,
        *,
        top_k: int = 1,
        threshold: float | None = None,
    ) -> Iterator[Prediction]:
        """As `predict`, in input order, holding only a chunk of the examples at a time."""
        if top_k < 1:
            raise UserError("top_k must be at least 1.")
        if isinstance(examples, Example | Mapping | str):
            raise UserError("Pass a list of examples, even for one.")
        candidates = self._usable(as_relations(relations))
        with self._turn:
            score = self._scorer(tuple(candidates))
        shortened = 0
        rows = _as_examples(examples)
        while chunk := list(islice(rows, CHUNK)):
            with self._turn:
                self._stack.take_shortened()
                ranked = score(chunk).sort(descending=True, stable=True)
                shortened += self._stack.take_shortened()
            best = zip(*(part[:, :top_k].tolist() for part in ranked), strict=True)
            for scores, places in best:
                pairs = zip(places, scores, strict=True)
                top = tuple(Candidate(candidates[n].id, value) for n, value in pairs)
                accepted = threshold is None or top[0].score >= threshold
                yield Prediction(top[0].relation if accepted else None, top[0].score, top)
        if shortened:
            note = "Rows too long for the model, and shortened around their entities: %d."
            logging.getLogger(__name__).warning(note, shortened)

    def _usable(self, relations: Sequence[Relation]) -> list[Relation]:
        recipe = self._stack.recipe
        recipe.require_entity_types(relations, "the relations")
        if recipe.cls.entity_types == "unused":
            return [replace(relation, entity_types=None) for relation in relations]
        return list(relations)


def _as_examples(examples: Iterable[ExampleLike]) -> Iterator[Example]:
    cut = 0
    for number, example in enumerate(examples, 1):
        if not isinstance(example, Example):
            with blaming(place := f"Example {number}"):
                entry = make_entry(place, example)
            example, cut = entry.example, cut + entry.cuts_a_word
        yield example
    if cut:
        logging.getLogger(__name__).warning("%d examples have %s", cut, CUT_WORDS)

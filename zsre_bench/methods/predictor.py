"""Labelling new sentences with a trained method."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import batched
from math import inf
from typing import Any

from zsre_bench.data.example_formats import Entry, make_entry
from zsre_bench.data.examples import Example
from zsre_bench.data.files import blaming
from zsre_bench.data.mentions import CUT_WORDS
from zsre_bench.data.relation_formats import RelationsLike, as_relations
from zsre_bench.data.type_filter import Allowed, TypeFilter
from zsre_bench.errors import UserError
from zsre_bench.methods.stack import CHUNK, Stack
from zsre_bench.methods.typed_scorer import TypedScorer

ExampleLike = Example | Entry | Mapping[str, Any]


@dataclass(frozen=True)
class Candidate:
    relation: str
    score: float


@dataclass(frozen=True)
class Prediction:
    """`relation` is the best one's id, or None if its `score` is below the threshold.

    `top` lists the best candidates, whatever the threshold. If the entities' types allow no
    relation, it is empty and `score` is -inf.
    """

    relation: str | None
    score: float
    top: tuple[Candidate, ...]


class Predictor:
    """A trained method, from `zsre_bench.load` or `zsre_bench.train`. Threads may share it."""

    def __init__(self, stack: Stack) -> None:
        self._scorer = TypedScorer(stack)
        self._named_types: set[str] = set()

    def predict(
        self,
        examples: Iterable[ExampleLike],
        relations: RelationsLike,
        *,
        top_k: int = 1,
        threshold: float | None = None,
        ignore_types: bool = False,
    ) -> list[Prediction]:
        """Choose a relation for each example. The relations need not have been seen in training.

        An example is an `Example`, or a mapping such as `{"text": ..., "head": ..., "tail": ...}`.
        `relations` is a file's path, a list of names, or a mapping from name to description.
        """
        return list(
            self.stream(
                examples, relations, top_k=top_k, threshold=threshold, ignore_types=ignore_types
            )
        )

    def stream(
        self,
        examples: Iterable[ExampleLike],
        relations: RelationsLike,
        *,
        top_k: int = 1,
        threshold: float | None = None,
        ignore_types: bool = False,
    ) -> Iterator[Prediction]:
        """As `predict`, in input order, holding only a chunk of the examples at a time."""
        if top_k < 1:
            raise UserError("top_k must be at least 1.")
        if isinstance(examples, Example | Mapping | str):
            raise UserError("Pass a list of examples, even for one.")
        candidates = self._scorer.usable(as_relations(relations))
        types = TypeFilter(candidates, ignore_types=ignore_types)
        shortened = 0
        for chunk in batched(_as_examples(examples, types), CHUNK):
            scored = self._scorer([row[0] for row in chunk], [row[1] for row in chunk], candidates)
            shortened += scored.shortened
            ranked = scored.scores.sort(descending=True, stable=True)
            for scores, places in zip(*(part[:, :top_k].tolist() for part in ranked), strict=True):
                pairs = zip(places, scores, strict=True)
                top = tuple(
                    Candidate(candidates[n].id, value) for n, value in pairs if value > -inf
                )
                accepted = top and (threshold is None or scores[0] >= threshold)
                yield Prediction(top[0].relation if accepted else None, scores[0], top)
        if shortened:
            note = "Rows too long for the model, and shortened around their entities: %d."
            logging.getLogger(__name__).warning(note, shortened)
        types.name_absent_types(self._named_types)


def _as_examples(
    examples: Iterable[ExampleLike], types: TypeFilter
) -> Iterator[tuple[Example, Allowed]]:
    cut = 0
    for number, given in enumerate(examples, 1):
        if not isinstance(given, Example | Entry):
            with blaming(place := f"Example {number}"):
                given = make_entry(place, given)
            cut += given.cuts_a_word
        example = given.in_its_sentences() if isinstance(given, Entry) else given
        yield example, types.allowed(*example.types)
    if cut:
        logging.getLogger(__name__).warning("%d examples have %s", cut, CUT_WORDS)

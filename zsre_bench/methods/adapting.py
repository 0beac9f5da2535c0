"""What the `adapt` hook is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from zsre_bench.data.examples import Example, Relation
from zsre_bench.methods.vectors import Sentences


@dataclass(frozen=True)
class Reading:
    """Examples as a method with prototypes reads them. `scores` is [examples, relations]."""

    examples: Sequence[Example]
    sentences: Sentences
    scores: Tensor


Read = Callable[[Sequence[Example]], Reading]
Rescore = Callable[[Reading], Tensor]


@dataclass(frozen=True, kw_only=True)
class Adaptation:
    """How a trained method is to treat one set of candidates.

    `rescore` gives new scores for the sentences to be labelled, before any reranking. A
    transductive method's gets all of them in one reading. `relations` are the candidates as
    `score_pairs` is to see them, in the same order.
    """

    rescore: Rescore | None = None
    relations: Sequence[Relation] | None = None

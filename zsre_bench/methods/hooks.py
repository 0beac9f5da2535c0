"""The hooks that plugins implement. An implementation may take any subset of the arguments.

With `@hookimpl(wrapper=True)`, a part gets the others' result from `yield`, and returns its own.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import pluggy
from torch import Tensor

from zsre_bench.data.examples import Example, Relation, Subset
from zsre_bench.methods.adapting import Adaptation, Read
from zsre_bench.methods.step import Stage, Step
from zsre_bench.methods.vectors import Sentences, Views

PROJECT = "zsre_bench"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Hooks(Protocol):
    @hookspec(firstresult=True)
    def encode_sentence(self, examples: Sequence[Example]) -> Tensor | Sentences:
        """[batch, width] or [batch, K, width]; as `Sentences` if a loss or `score` needs extras."""

    @hookspec(firstresult=True)
    def build_prototype(self, relations: Sequence[Relation]) -> Views:
        """A vector for each view of each relation."""

    @hookspec(firstresult=True)
    def aggregate(self, views: Views) -> Tensor:
        """One prototype for each relation: [relations, width] or [relations, K, width]."""

    @hookspec(firstresult=True)
    def score(
        self,
        sentences: Tensor,
        prototypes: Tensor,
        extras: Mapping[str, Tensor],
        scorer: Callable[[Tensor | Sentences, Tensor], Tensor],
    ) -> Tensor:
        """[batch, relations]; the highest is the prediction. Each of `extras` is [batch, ...].

        `scorer` is for a wrapper: the hook without its wrappers, to score other sentences with.
        """

    @hookspec(firstresult=True)
    def score_pairs(
        self, examples: Sequence[Example], relations: Sequence[Relation], scores: Tensor | None
    ) -> Tensor:
        """[batch, relations]. A reranker gets the result of `score`; other methods get None."""

    @hookspec
    def loss(self, step: Step) -> Tensor:
        """A scalar. The losses of all parts add."""

    @hookspec
    def training_stages(self) -> Sequence[Stage]:
        """Stages run in the order of their parts; `@hookimpl(tryfirst=True)` goes ahead."""

    @hookspec
    def after_training(
        self,
        rows: Subset,
        encode: Callable[[Sequence[Example]], Tensor],
        encode_with_extras: Callable[[Sequence[Example]], Sentences],
    ) -> None:
        """A last change, with no gradients. `encode` gives the method's sentence vectors.

        `encode_with_extras` gives them with their extras, if `score` takes those.
        """

    @hookspec
    def adapt(
        self, relations: Sequence[Relation], prototypes: Tensor | None, read: Read
    ) -> Adaptation:
        """Once for each set of candidates, which carry their `examples`; never in a loss.

        `read` gives any examples' vectors and scores, as they are before adapting.
        """

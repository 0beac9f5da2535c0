"""Corrects any scorer: a score, less the prototype's pull on the training sentences nearest to it.

A broad relation, such as "country", lies near sentences of every kind, and wins rows that are not
its own. No training sentence expresses an unseen relation, so its score on them measures just that.
"""

from collections.abc import Callable, Generator, Mapping, Sequence

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from zsre_bench import Example, Part, Subset, hookimpl


class Hubness(Part):
    version = 2

    def __init__(
        self, *, weight: float = 0.5, sentences: PositiveInt = 1024, neighbours: PositiveInt = 32
    ) -> None:
        super().__init__()
        self.weight = weight
        self.sentences = sentences
        self.neighbours = min(neighbours, sentences)
        self.memory: Tensor = nn.Buffer(torch.empty(0))  # it takes the shape of the sentences
        self.register_load_state_dict_pre_hook(make_room)  # type: ignore[no-untyped-call]

    @hookimpl
    def after_training(self, rows: Subset, encode: Callable[[Sequence[Example]], Tensor]) -> None:
        """Too few rows are repeated, so that the neighbours stay the same share of them."""
        vectors = encode(rows.examples[: self.sentences])
        self.memory = vectors[torch.arange(self.sentences) % len(vectors)]

    @hookimpl(wrapper=True)
    def score(
        self, prototypes: Tensor, scorer: Callable[[Tensor, Tensor], Tensor]
    ) -> Generator[None, Tensor, Tensor]:
        """[batch, relations]. The memory is empty in training, which leaves the scores alone."""
        scores = yield
        if not len(self.memory):
            return scores
        pull = scorer(self.memory, prototypes).topk(self.neighbours, dim=0).values.mean(0)
        return scores - self.weight * pull


def make_room(hubness: Hubness, state: Mapping[str, Tensor], prefix: str, *_: object) -> None:
    if (saved := state.get(f"{prefix}memory")) is not None:
        hubness.memory = hubness.memory.new_empty(saved.shape)

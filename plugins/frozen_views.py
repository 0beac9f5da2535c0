"""Views from a frozen Sentence-BERT: the label, the description and a few aliases."""

from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import NonNegativeInt

from zsre_bench import Embedder, Part, Relation, Views, hookimpl

Kind = Literal["label", "description", "alias"]


class FrozenViews(Part):
    def __init__(
        self,
        prototype_encoder: Embedder,
        *,
        kinds: tuple[Kind, ...] = ("label", "description", "alias"),
        aliases: NonNegativeInt = 3,
    ) -> None:
        super().__init__()
        self.embedder = prototype_encoder
        self.kinds = tuple(k for k in kinds for _ in range(aliases if k == "alias" else 1))

    @hookimpl
    def build_prototype(self, relations: Sequence[Relation]) -> Views:
        """[relations, views, width]. Each split shuffles the aliases, so the first are random."""
        texts = [self.texts(relation) for relation in relations]
        vectors = torch.stack([self.embedder.embed(row) for row in texts])
        mask = self.embedder.device.tensor([[bool(text) for text in row] for row in texts])
        return Views(vectors, mask, self.kinds)

    def texts(self, relation: Relation) -> list[str]:
        """One for each view, empty where there is none. With none at all, the label stands in."""
        aliases = iter(relation.aliases)
        fixed = {"label": relation.label, "description": relation.description}
        texts = [fixed[kind] if kind in fixed else next(aliases, "") for kind in self.kinds]
        return texts if any(texts) else [relation.label, *texts[1:]]

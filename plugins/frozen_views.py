"""Views from a frozen Sentence-BERT: the label, the description and a few aliases."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import NonNegativeInt

from zsre_bench import Embedder, Part, Relation, Views, hookimpl

Kind = Literal["label", "description", "alias"]
FIELD = re.compile(r"\{(label|description|aliases)\}")


class FrozenViews(Part):
    version = 1

    def __init__(
        self,
        prototype_encoder: Embedder,
        *,
        kinds: tuple[Kind, ...] = ("label", "description", "alias"),
        aliases: NonNegativeInt = 3,
        joined: str = "",  # one view in place of several, such as "{label} {description} {aliases}"
    ) -> None:
        super().__init__()
        self.embedder = prototype_encoder
        self.aliases = aliases
        self.joined = joined
        self.kinds = tuple(k for k in kinds for _ in range(aliases if k == "alias" else 1))
        if joined or not self.kinds:
            self.kinds = ("description",) if joined else ("label",)

    @hookimpl
    def build_prototype(self, relations: Sequence[Relation]) -> Views:
        """[relations, views, width]. Each split shuffles the aliases, so the first are random."""
        texts = [self.texts(relation) for relation in relations]
        vectors = self.embedder.embed_rows(texts)
        mask = self.embedder.device.tensor([[bool(text) for text in row] for row in texts])
        return Views(vectors, mask, self.kinds)

    def texts(self, relation: Relation) -> list[str]:
        """One for each view, empty where there is none. With none at all, the label stands in."""
        aliases = iter(relation.aliases[: self.aliases])
        fixed = {"label": relation.label, "description": relation.description}
        if self.joined:
            fields = {**fixed, "aliases": ", ".join(aliases)}
            return [FIELD.sub(lambda field: fields[field[1]], self.joined)]
        texts = [fixed[kind] if kind in fixed else next(aliases, "") for kind in self.kinds]
        return texts if any(texts) else [relation.label, *texts[1:]]

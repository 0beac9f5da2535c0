"""EMMA (Li et al., 2024): recall by matching virtual entities, then rerank the best few."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from zsre_bench import (
    Encoder,
    Example,
    Method,
    Relation,
    Stage,
    Step,
    Template,
    Traits,
    Views,
    hookimpl,
)

MARKED = Template("{sentence}", "# {} #", "@ {} @")


class EMMA(Method):
    """The recall half. The other half is the part `rerank`, so `emma-rerank` is recall alone."""

    version = 1
    parts = ("description", "cosine", "rerank")
    traits = Traits(resources="an edited description for each relation, where there is one")
    entity_types = "optional"

    def __init__(
        self,
        encoder: Encoder,
        *,
        virtual_entities: bool = True,  # the released script turns them off
        temperature: float = 0.02,
        epochs: int = 5,
        batch_size: int = 32,
        learning_rate: float = 2e-5,
        warmup: float = 100,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        queries = torch.randn(2, encoder.width) / encoder.width**0.5
        self.queries = nn.Parameter(queries) if virtual_entities else None
        self.temperature = temperature
        self.stage = Stage(
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            warmup=warmup,
            weight_decay=0.1,
        )

    @hookimpl
    def encode_sentence(self, examples: Sequence[Example]) -> Tensor:
        """[batch, 3, width]: [CLS] and the opening markers; or [CLS] alone."""
        states = self.encoder.read(examples, MARKED, "cls", "head_marker", "tail_marker")
        return torch.stack([s.first() for s in states[: 1 if self.queries is None else 3]], 1)

    @hookimpl
    def build_prototype(self, relations: Sequence[Relation]) -> Views:
        """[CLS] and two attention poolings of the description, which stand for its entities."""
        [states] = self.encoder.read_texts([relation.definition for relation in relations], "all")
        entities = [] if self.queries is None else [states.attend(query) for query in self.queries]
        return Views.single(torch.stack([states.first(), *entities], 1), "description")

    @hookimpl
    def loss(self, step: Step) -> Tensor:
        return cross_entropy(step.scores / self.temperature, step.targets)

    @hookimpl
    def training_stages(self) -> list[Stage]:
        return [self.stage]

"""CE-DA (Zhang et al., 2025): one encoder for emphasised sentences and side information.

Stage one (eq. 3) is the part `simcse`, and equations 5 to 7 are the part `dynamic`.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from zsre_bench import Encoder, Example, Method, Relation, Stage, Step, Template, Views, hookimpl


class CEDA(Method):
    version = 1
    parts = ("simcse", "dynamic", "cosine")

    def __init__(
        self,
        encoder: Encoder,
        *,
        prompt: str = "Subject: {head}, Object: {tail}",
        head_marking: str = "{}",
        tail_marking: str = "{}",
        temperature: float = 0.02,
        epochs: int = 5,
        batch_size: int = 32,
        learning_rate: float = 2e-5,
        warmup: float = 100,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.template = Template("{sentence} " + prompt, head_marking, tail_marking)
        self.temperature = temperature
        self.stage = Stage(
            epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, warmup=warmup
        )

    @hookimpl
    def encode_sentence(self, examples: Sequence[Example]) -> Tensor:
        """Eq. 1 and 2, with the entity emphasis prompt: the [CLS] state, [batch, width]."""
        [cls] = self.encoder.read(examples, self.template, "cls")
        return cls.first()

    @hookimpl
    def build_prototype(self, relations: Sequence[Relation]) -> Views:
        """Eq. 4: label, description, and the mean of all aliases, [relations, 3, width]."""
        views = [
            texts
            for r in relations
            for texts in ([r.label], [r.description] if r.description else [], r.aliases)
        ]
        [cls] = self.encoder.read_texts([text for texts in views for text in texts], "cls")
        grouped = self.encoder.group(cls.first(), [len(texts) for texts in views])
        return Views(
            vectors=torch.unflatten(grouped.mean(), 0, (-1, 3)),
            mask=grouped.mask.any(1).view(-1, 3),
            kinds=("label", "description", "alias"),
        )

    @hookimpl
    def loss(self, step: Step) -> Tensor:
        """Eq. 8, over the batch's distinct relations."""
        return cross_entropy(step.scores / self.temperature, step.targets)

    @hookimpl
    def training_stages(self) -> list[Stage]:
        return [self.stage]

"""TwinRE (this project): one encoder for a sentence's three [MASK] states and a relation's views.

After training, the part `anchor` restores some pretrained weight, and `hubness` corrects scores.
"""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from zsre_bench import Encoder, Example, Method, Relation, Stage, Step, Template, Views, hookimpl


class TwinRE(Method):
    version = 1
    parts = ("mean", "anchor", "hubness", "cosine")

    def __init__(
        self,
        encoder: Encoder,
        *,
        prompt: str = "[MASK] {head} 's [MASK] is [MASK] {tail}",
        labelled_description: bool = True,
        aliases: NonNegativeInt = 12,
        temperature: PositiveFloat = 0.1,
        dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0,
        epochs: int = 5,
        batch_size: int = 32,
        learning_rate: float = 2e-5,
        warmup: float = 0.1,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.template = Template("{sentence} [SEP] " + prompt, "# {} #", "@ {} @")
        self.labelled_description = labelled_description
        self.aliases = aliases
        self.temperature = temperature
        self.dropout = dropout
        self.stage = Stage(
            epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, warmup=warmup
        )

    @hookimpl
    def encode_sentence(self, examples: Sequence[Example]) -> Tensor:
        """The mean of the [MASK] states, [batch, width]."""
        [masks] = self.encoder.read(examples, self.template, "masks")
        return masks.mean()

    @hookimpl
    def build_prototype(self, relations: Sequence[Relation]) -> Views:
        """Each text's mean state at unit length, so that all weigh alike in `mean`."""
        slots = [self.texts(relation) for relation in relations]
        present = self.encoder.device.tensor([[bool(text) for text in row] for row in slots])
        texts = [text for row in slots for text in row]
        [states] = self.encoder.read_texts([text for text in texts if text], "all")
        grouped = self.encoder.group(normalize(states.mean()), [len(t[:1]) for t in texts])
        kinds = ("label", "description", *["alias"] * self.aliases)
        return Views(grouped.first().view(len(relations), len(kinds), -1), present, kinds)

    def texts(self, relation: Relation) -> list[str]:
        """One for each view, empty where the relation has none."""
        description = relation.description
        if description and self.labelled_description:
            description = f"{relation.label}: {description}"
        aliases = (*relation.aliases, *[""] * self.aliases)[: self.aliases]
        return [relation.label, description, *aliases]

    @hookimpl
    def loss(self, step: Step) -> Tensor:
        """Cross-entropy over the batch's distinct relations."""
        with self.encoder.dropout(self.dropout):
            return cross_entropy(step.scores / self.temperature, step.targets)

    @hookimpl
    def training_stages(self) -> list[Stage]:
        return [self.stage]

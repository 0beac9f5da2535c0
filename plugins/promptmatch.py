"""PromptMatch: a cross-encoder over the sentence and each description, trained on seen ones."""

from collections.abc import Sequence

from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from zsre_bench import Encoder, Example, Method, Relation, Stage, Step, Template, Traits, hookimpl

PAIR = Template("{sentence} [SEP] {definition}", "# {} #", "@ {} @")


class PromptMatch(Method):
    version = 1
    traits = Traits(family="classification")

    def __init__(
        self,
        encoder: Encoder,
        *,
        negatives: PositiveInt = 3,
        epochs: int = 5,
        batch_size: int = 32,
        learning_rate: float = 2e-5,
        warmup: float = 0.1,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Sequential(encoder.pooler(), nn.Linear(encoder.width, 1))
        self.negatives = negatives
        self.stage = Stage(
            epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, warmup=warmup
        )

    def match(self, examples: Sequence[Example], lists: Sequence[Sequence[Relation]]) -> Tensor:
        """[batch, candidates]: one pass for each example with each of its candidates."""
        fields = [{"definition": relation.definition} for each in lists for relation in each]
        repeated = [example for example in examples for _ in lists[0]]
        [cls] = self.encoder.read(repeated, PAIR, "cls", fields=fields)
        scores: Tensor = self.head(cls.first()).view(len(examples), -1)
        return scores

    @hookimpl
    def score_pairs(self, examples: Sequence[Example], relations: Sequence[Relation]) -> Tensor:
        return self.match(examples, [relations] * len(examples))

    @hookimpl
    def loss(self, step: Step) -> Tensor:
        lists, slots = step.candidates(1 + self.negatives)
        return cross_entropy(self.match(step.examples, lists), slots)

    @hookimpl
    def training_stages(self) -> list[Stage]:
        return [self.stage]

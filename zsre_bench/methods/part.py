"""The base classes of plugins, and what a plugin is told when it is built."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from torch import nn

from zsre_bench.data.examples import Example, Relation
from zsre_bench.engine.device import Device
from zsre_bench.errors import UserError
from zsre_bench.hashing import digest
from zsre_bench.records.schema import Traits


class Part(nn.Module):
    """A plugin: a module whose methods implement hooks.

    Its constructor says what it needs. `context: Context` receives the context. Any other
    positional argument is named for a model's role and annotated with how to load it, as in
    `encoder: Encoder`. Keyword-only arguments, each with a type and a default, are its options.

    Only a built-in plugin's `version` counts. It is raised when the plugin's behaviour changes.
    """

    version: ClassVar[int | None] = None
    #: Of a part that is not the method itself, only `resources` and `transductive` count.
    traits: ClassVar[Traits] = Traits()

    def __init__(self) -> None:
        super().__init__()


class Method(Part):
    """A part that can be run by name. `parts` names the other plugins that it uses by default.

    Relations carry their `entity_types` only for a method that says it uses them. A method whose
    scores are probabilities gives the `threshold` from which `extract` takes a triple to hold.
    """

    parts: ClassVar[tuple[str, ...]] = ()
    entity_types: ClassVar[Literal["unused", "optional", "required"]] = "unused"
    threshold: ClassVar[float | None] = None
    #: Whether it can also be added to another method, as in `twinre+verifier`.
    is_also_a_part: ClassVar[bool] = False

    @staticmethod
    def calls_per_sentence(relations: int, options: Mapping[str, Any]) -> int:
        """Calls to an LLM, which may cost money, so a run shows their number before it starts."""
        return 0


@dataclass(frozen=True)
class Context:
    seen: tuple[Relation, ...]
    device: Device
    seed: int
    _unseen_names: tuple[str, ...] | None = field(repr=False)
    _measure_prototype: Callable[[], int] = field(repr=False)
    _list_new_parameters: Callable[[], list[nn.Parameter]] = field(repr=False)

    @property
    def prototype_width(self) -> int:
        """The width of the views, for a part that maps into their space."""
        return self._measure_prototype()

    @property
    def new_parameters(self) -> list[nn.Parameter]:
        """Those that the parts add to the pretrained models, among the parts built so far."""
        return self._list_new_parameters()

    @property
    def unseen_names(self) -> tuple[str, ...]:
        if self._unseen_names is None:
            raise UserError(
                "Only a method that declares Traits(trains_on_unseen_names=True) is given them."
            )
        return self._unseen_names

    def random(self, example: Example, relation: Relation | None = None) -> random.Random:
        """Randomness for a method that samples: the same whatever else is in the batch."""
        label = relation and relation.label
        return random.Random(digest(self.seed, example.words, example.head, example.tail, label))

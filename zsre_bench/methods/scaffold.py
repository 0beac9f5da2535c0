"""Writing a new plugin for its author to edit."""

import re
from pathlib import Path

from zsre_bench.errors import UserError
from zsre_bench.methods.discovery import discover

_RESERVED = ("models", "run", "slurm")  # `--set` uses these
_TEMPLATE = '''\
"""NAME: the marked sentence's mean state, matched to frozen views of each relation."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from zsre_bench import Context, Encoder, Example, Method, Stage, Step, Template, hookimpl


class CLASS(Method):
    parts = ("frozen_views", "mean", "cosine")  # these build, aggregate and score prototypes

    def __init__(
        self, context: Context, encoder: Encoder, *, epochs: int = 5, learning_rate: float = 2e-5
    ) -> None:
        super().__init__()
        self.encoder = encoder
        widths = (encoder.width, context.prototype_width)
        self.project = nn.Identity() if widths[0] == widths[1] else nn.Linear(*widths)
        self.template = Template("{sentence}", head="# {} #", tail="@ {} @")
        self.stage = Stage(epochs=epochs, batch_size=32, learning_rate=learning_rate)

    @hookimpl
    def encode_sentence(self, examples: Sequence[Example]) -> Tensor:
        [states] = self.encoder.read(examples, self.template, "sentence")
        return self.project(states.mean())  # [batch, prototype width]

    @hookimpl
    def loss(self, step: Step) -> Tensor:
        return cross_entropy(step.scores / 0.05, step.targets)

    @hookimpl
    def training_stages(self) -> list[Stage]:
        return [self.stage]
'''


def write_plugin(name: str, folder: Path) -> Path:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise UserError(
            f"'{name}' cannot name a plugin. Start with a letter, and use only letters, digits and "
            "underscores: + and - add and remove parts."
        )
    path = folder / f"{name}.py"
    if path.exists():
        raise UserError(f"{path} exists already. Choose another name.")
    if name in _RESERVED or name in discover():
        raise UserError(f"The name '{name}' is taken. Choose another.")
    class_name = "".join(word.capitalize() for word in name.split("_")) + "Method"
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(_TEMPLATE.replace("CLASS", class_name, 1).replace("NAME", name, 1))
    return path

"""Ablations: lists of variants, each with the figure that its paper prints."""

from pathlib import Path

from pydantic import Field, JsonValue

from zsre_bench.config import Model, read_yaml
from zsre_bench.errors import unknown
from zsre_bench.locations import BENCHMARKS
from zsre_bench.records.naming import row_name

_ABLATIONS = BENCHMARKS / "ablations"


class Variant(Model):
    """A method such as `ceda+mean`, with settings of its own. `published` is an F1."""

    method: str
    label: str = ""
    set: dict[str, JsonValue] = Field(default_factory=dict)
    published: float | None = None

    @property
    def row_name(self) -> str:
        """Its row's name, provided that it sets only what differs from the defaults."""
        return row_name(self.method, self.set)


class Ablation(Model):
    """The published figures are for FewRel at this `m`, with the paper's models and all rows."""

    summary: str
    m: int = 15
    variants: tuple[Variant, ...] = Field(min_length=1)


def ablation_names() -> list[str]:
    return sorted(path.stem for path in _ABLATIONS.glob("*.yaml"))


def load_ablation(name: str) -> Ablation:
    """A bundled ablation by name, or a user's by the path of its YAML file."""
    path = _ABLATIONS / f"{name}.yaml" if name in ablation_names() else Path(name)
    if not path.is_file():
        raise unknown("ablation", name, ablation_names())
    return read_yaml(path, Ablation)

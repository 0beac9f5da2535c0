"""Reading YAML into typed models."""

from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from zsre_bench.errors import UserError

_MOST_REPEATED = 1_000_000


class Model(BaseModel):
    """Immutable, and an unknown key is an error and never a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def parse_yaml(text: str | bytes, loader: Any = yaml.SafeLoader) -> Any:
    """Raises a `ValueError` that gives the cause. What aliases may repeat is bounded."""
    sizes: dict[int, int] = {}

    def size(node: Any) -> int:
        if isinstance(node, yaml.ScalarNode):
            return 1 + len(node.value)
        if id(node) not in sizes:
            is_mapping = isinstance(node, yaml.MappingNode)
            children = chain.from_iterable(node.value) if is_mapping else node.value
            sizes[id(node)] = 1 + sum(map(size, children))
        return sizes[id(node)]

    try:
        reader = loader(text)
        if (root := reader.get_single_node()) is None:
            return None
        if size(root) > len(text) + _MOST_REPEATED:
            raise ValueError(f"its aliases repeat more than {_MOST_REPEATED:,} characters")
        return reader.construct_document(root)
    except yaml.YAMLError as error:
        raise ValueError(f"not plain YAML: {' '.join(str(error).split())}") from error
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def read_yaml[M: BaseModel](path: Path, model: type[M]) -> M:
    try:
        return model.model_validate(parse_yaml(path.read_bytes()))
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error)}") from error
    except ValueError as error:
        raise UserError(f"{path}: {error}.") from error


def has_other_format(error: ValidationError) -> bool:
    """Whether a file's `format_version` is one that this version does not know."""
    return any(problem["loc"] == ("format_version",) for problem in error.errors())


def explain(error: ValidationError) -> str:
    """The first problem, on one line."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    if first["type"] == "recursion_loop":
        return "nested too deeply"
    return f"{place}: {first['msg']}" if place else first["msg"]

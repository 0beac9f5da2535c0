"""Reading YAML into typed models."""

from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from zsre_bench.errors import UserError


class Model(BaseModel):
    """Immutable, and an unknown key is an error and never a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


M = TypeVar("M", bound=BaseModel)


def read_yaml(path: Path, model: type[M]) -> M:
    try:
        return model.model_validate(yaml.safe_load(path.read_bytes()))
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not plain YAML: {' '.join(str(error).split())}") from error
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error)}") from error


def has_other_format(error: ValidationError) -> bool:
    """Whether a file's `format_version` is one that this version does not know."""
    return any(problem["loc"] == ("format_version",) for problem in error.errors())


def explain(error: ValidationError) -> str:
    """The first problem, on one line."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place}: {first['msg']}" if place else first["msg"]

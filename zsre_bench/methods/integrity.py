"""Refusing a saved model whose files are not those that were saved."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open

from zsre_bench.engine.hub import file_hashes
from zsre_bench.errors import UserError


def check_hashes(folder: Path, listed: Mapping[str, str], roles: Iterable[str]) -> None:
    """A file that was added to a model's subfolder counts too, since loading would read it."""
    found, subfolders = file_hashes(folder), tuple(f"{role}/" for role in roles)
    for name in sorted({*listed, *(name for name in found if name.startswith(subfolders))}):
        if found.get(name) != listed.get(name):
            fault = (
                "is missing"
                if name not in found
                else "has changed"
                if name in listed
                else "was added"
            )
            raise _damaged(folder / name, f"{fault} since the model was saved")


def check_unlisted(folder: Path) -> None:
    """What can be told of one role's files in format 1, which listed no hashes."""
    layers = set()
    for path in folder.glob("*.safetensors"):
        try:
            with safe_open(path, "pt") as file:
                for name in file.keys():  # noqa: SIM118
                    layers.update(re.findall(r"encoder\.layer\.(\d+)\.", name))
                    if (
                        (weight := file.get_tensor(name)).ndim > 1
                        and name.endswith("weight")
                        and not weight.any()
                    ):
                        raise _damaged(path, f"has only zeros in {name}")
        except SafetensorError as error:
            raise _damaged(path, f"cannot be read ({error})") from error
    try:
        stated = json.loads((folder / "config.json").read_bytes()).get("num_hidden_layers")
    except (OSError, ValueError) as error:
        raise _damaged(folder / "config.json", "is missing or damaged") from error
    if layers and stated not in (None, len(layers)):
        raise _damaged(
            folder / "config.json", f"says {stated} layers, and the weights have {len(layers)}"
        )


def _damaged(path: Path, fault: str) -> UserError:
    return UserError(f"{path} {fault}. Copy the saved model again, or train it again.")

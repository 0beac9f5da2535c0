"""Saving a trained method as a folder, and loading it. The folder holds data and never code."""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from zsre_bench.atomic import write_text
from zsre_bench.config import Model, explain, has_other_format
from zsre_bench.data.examples import Relation
from zsre_bench.engine.checkpoint import save_tensors, weights_of
from zsre_bench.engine.device import pick_device
from zsre_bench.engine.hub import ENDPOINT_PREFIX, ModelFiles, find_model
from zsre_bench.errors import UserError
from zsre_bench.locations import PLUGINS
from zsre_bench.methods.discovery import discover
from zsre_bench.methods.predictor import Predictor
from zsre_bench.methods.recipe import compose
from zsre_bench.methods.stack import Stack
from zsre_bench.records.schema import ModelUsed, PartUsed

_MANIFEST = "model.json"
_WEIGHTS = "parts.safetensors"


class Manifest(Model):
    """Each of `models` lies in a subfolder named for its role."""

    format_version: Literal[1] = 1
    method: str
    parts: tuple[PartUsed, ...]
    models: dict[str, ModelUsed]
    seen: tuple[Relation, ...]
    seed: int


def claim_folder(folder: Path) -> None:
    """Make sure, before any training, that the folder is empty and can be written."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder. Choose another, or remove it first.")
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()


def save(stack: Stack, folder: Path) -> None:
    """The manifest is written last, so a folder that has one is whole."""
    claim_folder(folder)
    manifest = Manifest(
        method=stack.recipe.name,
        parts=tuple(part.describe() for part in stack.recipe.parts),
        models={role: backbone.files.describe() for role, backbone in stack.backbones.items()},
        seen=stack.context.seen,
        seed=stack.context.seed,
    )
    save_tensors(_own_weights(stack), folder / _WEIGHTS)
    try:
        for role, backbone in stack.backbones.items():
            backbone.save(folder / role)
    except SafetensorError as error:
        raise OSError(f"Could not write to {folder}: {error}") from error
    write_text(folder / _MANIFEST, manifest.model_dump_json(indent=1))


def load(
    folder: Path | str,
    *,
    device: str = "auto",
    precision: str = "auto",
    plugins: Sequence[Path | str] = (),
) -> Predictor:
    """Open what `train` saved, with no network. `plugins` are the folders of your own plugins."""
    return Predictor(load_stack(Path(folder), device, precision, list(map(Path, plugins))))


def load_stack(folder: Path, device: str, precision: str, plugins: Sequence[Path]) -> Stack:
    manifest = _read_manifest(folder)
    found = discover(plugins)
    for part in manifest.parts:
        if (plugin := found.get(part.name)) is None:
            raise UserError(
                f"{folder} needs the plugin '{part.name}'. Add its folder with --plugins."
            )
        if plugin.path.parent != PLUGINS and plugin.source_hash != part.source_hash:
            note = "%s has changed since this model was trained, which may change its predictions."
            logging.getLogger(__name__).warning(note, plugin.path)
    options = {f"{p.name}.{name}": v for p in manifest.parts for name, v in p.options.items()}
    recipe = compose(manifest.method, found).with_options(options)
    models = {
        role: find_model(model.name)
        if model.name.startswith(ENDPOINT_PREFIX)
        else ModelFiles(model.name, model.revision, folder.resolve() / role)
        for role, model in manifest.models.items()
    }
    stack = Stack(
        recipe, models, pick_device(device, precision), seen=manifest.seen, seed=manifest.seed
    )
    try:
        weights = load_file(folder / _WEIGHTS)
        if differing := weights.keys() ^ _own_weights(stack).keys():
            raise RuntimeError(f"they differ in {min(differing)}")
        stack.load_state_dict(weights, strict=False)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise UserError(f"The weights in {folder} do not fit its method: {error}") from error
    return stack


def _read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json((folder / _MANIFEST).read_bytes())
    except OSError as error:
        raise UserError(f"{folder} is not a model that `zsre-bench train` saved.") from error
    except ValidationError as error:
        if has_other_format(error):
            raise UserError(f"{folder} has a newer format. Upgrade zsre-bench.") from error
        raise UserError(f"{folder / _MANIFEST} is damaged: {explain(error)}.") from error


def _own_weights(stack: Stack) -> dict[str, Tensor]:
    """All but the backbones' weights, which they save in their libraries' own layout."""
    networks = [
        backbone for backbone in stack.backbones.values() if isinstance(backbone, nn.Module)
    ]
    theirs = {t.data_ptr() for network in networks for t in network.state_dict().values()}
    return {name: t for name, t in weights_of(stack).items() if t.data_ptr() not in theirs}

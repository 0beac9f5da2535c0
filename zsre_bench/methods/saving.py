"""Saving a trained method as a folder, and loading it. The folder holds data and never code."""

import logging
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

from pydantic import Field, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from zsre_bench.atomic import write_text
from zsre_bench.config import Model, explain, has_other_format
from zsre_bench.data.examples import Relation
from zsre_bench.engine.checkpoint import save_tensors, weights_of
from zsre_bench.engine.device import Device, pick_device
from zsre_bench.engine.hub import ENDPOINT_PREFIX, LOADING, ModelFiles, file_hashes, find_model
from zsre_bench.errors import UserError
from zsre_bench.locations import PLUGINS
from zsre_bench.methods.discovery import Plugin, discover
from zsre_bench.methods.integrity import check_hashes, check_unlisted
from zsre_bench.methods.learnt import Learnt
from zsre_bench.methods.loading import load as blueprint_of
from zsre_bench.methods.predictor import Predictor
from zsre_bench.methods.recipe import Recipe, compose
from zsre_bench.methods.stack import Stack
from zsre_bench.records.schema import ModelUsed, PartUsed

_MANIFEST = "model.json"
_DRAFT = ".saving"
_WEIGHTS = "parts.safetensors"
_CHANGED = "%s has changed since this model was trained, which may change its predictions."


class Manifest(Model):
    """Each of `models` but a teacher lies in a subfolder named for its role.

    `files` has each file's hash.
    """

    format_version: Literal[1, 2] = 2
    method: str
    parts: tuple[PartUsed, ...]
    models: dict[str, ModelUsed]
    seen: tuple[Relation, ...]
    seed: int
    files: dict[str, str] = Field(default_factory=dict)
    learnt_by_teachers: Learnt = Field(default_factory=Learnt)

    @property
    def learnt(self) -> Learnt:
        return (
            Learnt.of(self.seen, (m.name for m in self.models.values())) + self.learnt_by_teachers
        )


@dataclass(frozen=True)
class SavedModel:
    """A folder with its manifest read and its plugins found, and no weights loaded yet."""

    folder: Path
    manifest: Manifest
    recipe: Recipe

    @classmethod
    def read(cls, folder: Path, plugins: Mapping[str, Plugin]) -> "SavedModel":
        manifest = _read_manifest(folder)
        for part in manifest.parts:
            if (plugin := plugins.get(part.name)) is None:
                raise UserError(
                    f"{folder} needs the plugin '{part.name}'. Add its folder with --plugins."
                )
            if _has_changed(plugin, part):
                logging.getLogger(__name__).warning(_CHANGED, plugin.path)
        return cls(folder, manifest, _recipe(manifest, plugins))

    def open(self, device: Device) -> Stack:
        folder, manifest = self.folder, self.manifest
        models = {
            role: find_model(model.name)
            if model.name.startswith(ENDPOINT_PREFIX)
            else ModelFiles(model.name, model.revision, folder.resolve() / role)
            for role, model in manifest.models.items()
        }
        if manifest.format_version > 1:
            check_hashes(folder, manifest.files, models)
        for role, files in models.items():
            if not (manifest.files or files.is_endpoint):
                check_unlisted(folder / role)
        with LOADING, device.keeping_random_state():
            stack = Stack(self.recipe, models, device, seen=manifest.seen, seed=manifest.seed)
        try:
            weights = load_file(folder / _WEIGHTS)
            stack.load_state_dict(weights, strict=False)  # first, since a part may add buffers
            if differing := weights.keys() ^ _own_weights(stack).keys():
                raise RuntimeError(f"they differ in {min(differing)}")
        except (OSError, SafetensorError, RuntimeError) as error:
            raise UserError(f"The weights in {folder} do not fit its method: {error}") from error
        return stack


def claim_folder(folder: Path) -> None:
    """Make sure, before any training, that the folder is empty and can be written."""
    if folder.exists() and (not folder.is_dir() or {*folder.iterdir()} - {folder / _DRAFT}):
        raise UserError(f"{folder} is not an empty folder. Choose another, or remove it first.")
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()


def save(stack: Stack, folder: Path) -> None:
    """Whole or not at all: it is written aside, and then moved in, with the manifest last."""
    claim_folder(folder)
    shutil.rmtree(draft := folder / _DRAFT, ignore_errors=True)  # of a save that was killed
    names = []
    try:
        _write(stack, draft)
        names = sorted((path.name for path in draft.iterdir()), key=_MANIFEST.__eq__)
        for name in names:
            (draft / name).rename(folder / name)
    except BaseException:
        for name in names:
            with suppress(FileNotFoundError):
                (folder / name).rename(draft / name)
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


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
    return SavedModel.read(folder, discover(plugins)).open(pick_device(device, precision))


def _write(stack: Stack, folder: Path) -> None:
    save_tensors(_own_weights(stack), folder / _WEIGHTS)
    try:
        for role, backbone in stack.backbones.items():
            backbone.save(folder / role)
    except SafetensorError as error:
        raise OSError(f"Could not write to {folder.parent}: {error}") from error
    manifest = Manifest(
        method=stack.recipe.name,
        parts=tuple(part.describe() for part in stack.recipe.parts),
        models={role: backbone.files.describe() for role, backbone in stack.backbones.items()},
        seen=stack.context.seen,
        seed=stack.context.seed,
        files=file_hashes(folder),
        learnt_by_teachers=sum((teacher.learnt for teacher in stack.teachers), Learnt()),
    )
    write_text(folder / _MANIFEST, manifest.model_dump_json(indent=1))


def _has_changed(plugin: Plugin, saved: PartUsed) -> bool:
    if saved.version or saved.code_hash:
        now = blueprint_of(plugin)
        return (now.version, now.code_hash) != (saved.version, saved.code_hash)
    return plugin.path.parent != PLUGINS and plugin.source_hash != saved.source_hash


def _recipe(manifest: Manifest, plugins: Mapping[str, Plugin]) -> Recipe:
    """The parts that were saved, whatever the method's defaults are today."""
    method, *parts = (part.name for part in manifest.parts)
    added = re.findall(r"\+(\w+)", manifest.method)
    defaults = [part for part in parts if part not in added]
    options = {f"{p.name}.{name}": v for p in manifest.parts for name, v in p.options.items()}
    if manifest.format_version == 1 and "hubness" in parts:
        # It was then a scorer, `centroid` with its correction, that others could take over from.
        later = added[added.index("hubness") :] if "hubness" in added else [method, *added]
        if any("score" in blueprint_of(plugins[name]).hooks for name in later):
            options["hubness.weight"] = 0
        else:
            added.append("centroid")
    recipe = compose("+".join([method, *added]), plugins, defaults)
    return replace(recipe, name=manifest.method).with_options(options)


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
    theirs = {t.data_ptr() for network in stack.networks for t in network.state_dict().values()}
    return {name: t for name, t in weights_of(stack).items() if t.data_ptr() not in theirs}

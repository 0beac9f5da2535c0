"""A method as it enters a suite: parts, options and models resolved, and named for its row."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from zsre_bench.engine.hub import ModelFiles
from zsre_bench.errors import UserError
from zsre_bench.hashing import digest
from zsre_bench.methods.discovery import Plugin
from zsre_bench.methods.recipe import Recipe, compose
from zsre_bench.records.schema import PROTOCOL, MethodUsed, ModelUsed, PartUsed
from zsre_bench.runs.settings import RunOptions, Settings
from zsre_bench.runs.suites import MethodEntry, Suite


@dataclass(frozen=True)
class Entrant:
    """`changes` are the settings that make it differ from what the suite alone would give."""

    recipe: Recipe
    model_names: Mapping[str, str]
    run: RunOptions
    changes: Mapping[str, str]

    @property
    def name(self) -> str:
        own = f"{self.recipe.method}."
        changes = ", ".join(f"{k.removeprefix(own)}={v}" for k, v in self.changes.items())
        return f"{self.recipe.name} ({changes})" if changes else self.recipe.name

    def find_models(self, find: Callable[[str], ModelFiles]) -> dict[str, ModelFiles]:
        models = {}
        for role, name in self.model_names.items():
            try:
                models[role] = find(name)
            except UserError as error:
                raise UserError(
                    f"{error} '{self.recipe.method}' needs it as its {role}. Check the network, "
                    f"or name another model or a local folder with --set models.{role}=NAME."
                ) from error
        return models

    def describe(self, models: Mapping[str, ModelFiles], precision: str) -> MethodUsed:
        parts = self.recipe.parts
        return MethodUsed(
            hash=digest(
                [(part.source_hash, part.hooks, dict(part.options)) for part in parts],
                {role: files.revision for role, files in models.items()},
                self.run.departures,
                precision,
                PROTOCOL,
            ),
            parts=tuple(
                PartUsed(
                    name=part.plugin.name,
                    source_hash=part.source_hash,
                    options={name: _without_paths(v) for name, v in part.options.items()},
                )
                for part in parts
            ),
            models={r: ModelUsed(name=f.name, revision=f.revision) for r, f in models.items()},
            precision=precision,
            traits=self.recipe.traits,
        )


def enter(spec: str, suite: Suite, plugins: Mapping[str, Plugin], settings: Settings) -> Entrant:
    """Later wins: the plugin, the suite, the suite's entry for the method, the user's settings."""
    recipe = compose(spec, plugins)
    method = recipe.parts[0]
    budget = suite.budget.model_dump(exclude_none=True)
    if "epochs" in budget and "training_stages" in method.hooks and "epochs" not in method.options:
        raise UserError(
            f"The suite '{suite.name}' gives every method the same epochs, so "
            f"{method.plugin.path} needs an option `epochs: int` that it passes to its Stage."
        )
    entry = suite.methods.get(recipe.method, MethodEntry())
    shared = {f"{recipe.method}.{k}": v for k, v in budget.items() if k in method.options}
    standard = recipe.with_options(shared).with_options(entry.options)
    recipe = standard.with_options(settings.options)

    changes = {k: _text(v) for k, v in recipe.options.items() if v != standard.options[k]}
    standard_models = {**suite.models, **entry.models}
    models = {}
    for role in sorted(recipe.roles):
        if not (name := settings.models.get(role) or standard_models.get(role)):
            raise UserError(
                f"'{recipe.name}' needs a model as its {role}, and the suite '{suite.name}' has "
                f"none. Name one with --set models.{role}=NAME."
            )
        models[role] = name
        if name != standard_models.get(role):
            changes[f"models.{role}"] = _text(name)
    changes |= {f"run.{name}": "true" for name in settings.run.departures}
    return Entrant(recipe, models, settings.run, changes)


def _text(value: JsonValue) -> str:
    value = _without_paths(value)
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _without_paths(value: JsonValue) -> JsonValue:
    """Records get published, so an absolute path keeps only its last part."""
    if isinstance(value, list):
        return [_without_paths(item) for item in value]
    if isinstance(value, dict):
        return {name: _without_paths(item) for name, item in value.items()}
    if isinstance(value, str) and (Path(value).is_absolute() or value.startswith("~")):
        return Path(value).name or value
    return value

"""A method as it enters a suite: parts, options and models resolved, and named for its row."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches

from pydantic import JsonValue

from zsre_bench.data.tasks import Task
from zsre_bench.data.tracks import Track
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.errors import UserError, unknown
from zsre_bench.hashing import digest
from zsre_bench.methods.discovery import Plugin
from zsre_bench.methods.recipe import Recipe, compose
from zsre_bench.records.naming import row_name
from zsre_bench.records.schema import PROTOCOL, MethodUsed
from zsre_bench.runs.settings import RunOptions, Settings
from zsre_bench.runs.suites import MethodEntry, Suite


@dataclass(frozen=True)
class Entrant:
    """`changes` are the settings that make it differ from what the suite alone would give."""

    recipe: Recipe
    model_names: Mapping[str, str]
    run: RunOptions
    changes: Mapping[str, JsonValue]

    @property
    def name(self) -> str:
        return row_name(self.recipe.name, self.changes)

    def prepare(self, task: Task) -> Task:
        """The task as this method may see it."""
        relations = [r for subset in (task.train, task.dev, task.test) for r in subset.relations]
        self.recipe.require_entity_types(relations, f"the dataset '{task.dataset}'")
        return task.without_entity_types() if self.recipe.cls.entity_types == "unused" else task

    def prepare_track(self, track: Track) -> Track:
        """The track as this method may see it, or with the reason that it cannot take it."""
        if obstacle := track.obstacle or self._obstacle(track):
            return Track(track.name, track.hash, obstacle=obstacle)
        if self.recipe.cls.entity_types == "unused":
            return replace(track, rows=track.rows.without_entity_types())
        return track

    def _obstacle(self, track: Track) -> str:
        method = self.recipe.cls
        if method.traits.trains_on_unseen_names and track.name == "rejection":
            return "it has trained on the names of the relations that leave the candidates"
        if method.traits.trains_on_unseen_names and track.name == "transfer":
            return "it would have to train again, on the new relations' names"
        if self.run.train_on_dev and track.name == "rejection":
            return "it has trained on the dev relations, which set the threshold"
        typed = all(relation.entity_types for relation in track.rows.relations)
        if method.entity_types == "required" and not typed:
            return "it needs entity types, which these relations lack"
        return ""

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

    def describe(self, models: Mapping[str, ModelFiles], precision: str, task: Task) -> MethodUsed:
        parts = self.recipe.parts
        return MethodUsed(
            hash=digest(
                [(part.plugin.source_hash, part.hooks, dict(part.options)) for part in parts],
                {role: files.revision for role, files in models.items()},
                self.run.departures,
                task.entity_types_hash,
                precision,
                PROTOCOL,
            ),
            parts=tuple(part.describe(public=True) for part in parts),
            models={role: files.describe() for role, files in models.items()},
            precision=precision,
            traits=self.recipe.cls.traits,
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
    entry = _entry_for(recipe, suite, plugins)
    shared = {f"{recipe.method}.{k}": v for k, v in budget.items() if k in method.options}
    standard = recipe.with_options(shared).with_options(entry.options)
    recipe = standard.with_options(settings.options)

    changes = {k: v for k, v in recipe.options.items() if v != standard.options[k]}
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
            changes[f"models.{role}"] = name
    changes |= {f"run.{name}": True for name in settings.run.departures}
    return Entrant(recipe, models, settings.run, changes)


def _entry_for(recipe: Recipe, suite: Suite, plugins: Mapping[str, Plugin]) -> MethodEntry:
    """The suite's entry for the method, overlaid with any for this variant of it."""
    method, variant = (suite.methods.get(n, MethodEntry()) for n in (recipe.method, recipe.name))
    options = method.options | variant.options
    for option in options:
        if (plugin := option.partition(".")[0]) not in plugins:
            raise unknown(f"plugin in the suite's option {option}:", plugin, plugins)
    strangers = [name for name in suite.methods if name.isidentifier() and name not in plugins]
    for name in get_close_matches(recipe.method, strangers, cutoff=0.8):
        note = "The suite's entry '%s' names no plugin, so '%s' runs without it."
        logging.getLogger(__name__).warning(note, name, recipe.method)
    return MethodEntry(models=method.models | variant.models, options=options)

"""A method as it enters a suite: parts, options and models resolved, and named for its row."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from zsre_bench.data.examples import types_hash
from zsre_bench.data.tasks import Task
from zsre_bench.engine.chat import Chat
from zsre_bench.engine.hub import ENDPOINT_PREFIX, ModelFiles
from zsre_bench.errors import UserError, unknown
from zsre_bench.hashing import digest
from zsre_bench.methods.discovery import Plugin
from zsre_bench.methods.recipe import Recipe, compose
from zsre_bench.methods.teacher import Teacher, TeacherFiles
from zsre_bench.methods.teacher_files import MethodTeacher, find_teacher
from zsre_bench.records.keys import method_hash
from zsre_bench.records.naming import row_name
from zsre_bench.records.schema import MethodUsed
from zsre_bench.suites.settings import RunOptions, Settings
from zsre_bench.suites.suite import MethodEntry, Suite, load_suite, suite_names
from zsre_bench.suites.teachers import leak_obstacle, refuse_leak, refuse_unfit
from zsre_bench.tracks import TRACKS
from zsre_bench.tracks.track import Exam, Exposure

_METHOD_PREFIX = "method:"


@dataclass(frozen=True)
class Entrant:
    """`changes` are the settings that make it differ from what the suite alone would give.

    `budget` and `suite_roles` are what it takes of the terms that the suite gives to all methods.
    `plugins` are those among which a saved teacher's are found. `teaching` has the teachers that
    are methods, by role.
    """

    recipe: Recipe
    model_names: Mapping[str, str]
    revisions: Mapping[str, str]
    budget: Mapping[str, JsonValue]
    suite_roles: tuple[str, ...]
    run: RunOptions
    changes: Mapping[str, JsonValue]
    plugins: Mapping[str, Plugin] = field(repr=False, compare=False)
    teaching: Mapping[str, "Entrant"]

    @property
    def all_model_names(self) -> list[str]:
        """Its teachers' too."""
        return [n for each in (self, *self.teaching.values()) for n in each.model_names.values()]

    @property
    def name(self) -> str:
        return row_name(self.recipe.name, self.changes)

    @cached_property
    def teachers(self) -> dict[str, TeacherFiles]:
        """Those that are saved folders."""
        roles = (role for role in _teacher_roles(self.recipe) if role not in self.teaching)
        teachers = {r: find_teacher(Path(self.model_names[r]), self.plugins) for r in roles}
        for teacher in teachers.values():
            refuse_unfit(teacher.name, teacher.recipe, self.recipe)
        return teachers

    def prepare(self, task: Task) -> Task:
        """The task as this method may see it."""
        relations = [r for subset in (task.train, task.dev, task.test) for r in subset.relations]
        self.recipe.require_entity_types(relations, f"the dataset '{task.dataset}'")
        for teacher in self.teachers.values():
            refuse_leak(teacher, task)
        if not self.recipe.cls.traits.reads_example_types:
            task = task.without_example_types()
        return task.without_entity_types() if self.recipe.cls.entity_types == "unused" else task

    def prepare_exam(self, track: str, exam: Exam) -> Exam:
        """The exam as this method may see it, or with the reason that it cannot take it."""
        method = self.recipe.cls
        exposure = Exposure(
            method.traits.trains_on_unseen_names, self.run.train_on_dev, self.recipe.uses_examples
        )
        obstacle = exam.obstacle or TRACKS[track].obstacle(exposure)
        for teacher in self.teachers.values():
            obstacle = obstacle or leak_obstacle(teacher, exam)
        typed = all(r.entity_types for sheet in exam.sheets for r in sheet.relations)
        if not (obstacle or typed) and method.entity_types == "required":
            obstacle = "it needs entity types, which these relations lack"
        if obstacle:
            return Exam(hash=exam.hash, obstacle=obstacle)
        unused = method.entity_types == "unused"
        sheets = tuple(s.without_entity_types() if unused else s for s in exam.sheets)
        if not method.traits.reads_example_types:
            sheets = tuple(sheet.without_example_types() for sheet in sheets)
        listed = [e for sheet in sheets for relation in sheet.relations for e in relation.examples]
        types = types_hash([*(e for sheet in sheets for e in sheet.examples), *listed])
        return Exam(sheets, digest(exam.hash, types) if types else exam.hash)

    def find_models(self, find: Callable[[str], ModelFiles]) -> dict[str, ModelFiles]:
        models, teachers = {}, dict(self.teachers)
        for role, each in self.teaching.items():
            name = self.model_names[role]
            teachers[role] = MethodTeacher.of(name, each.recipe, each.find_models(find))
        for role, name in self.model_names.items():
            try:
                is_pinned = name in self.revisions and not Path(name).is_dir()
                pinned = f"{name}@{self.revisions[name]}" if is_pinned else name
                models[role] = teachers.get(role) or find(pinned)
            except UserError as error:
                raise UserError(
                    f"{error} '{self.recipe.method}' needs it as its {role}. Check the network, "
                    f"or name another model or a local folder with --set models.{role}=NAME."
                ) from error
        return models

    def describe(self, models: Mapping[str, ModelFiles], precision: str, task: Task) -> MethodUsed:
        used = {role: files.describe() for role, files in models.items()}
        parts, rows = self.recipe.parts, self.run.train_rows
        return MethodUsed(
            hash=method_hash(
                self.recipe.name,
                [part.describe() for part in parts],
                used,
                departures=[*self.run.departures, *[f"train_rows={rows}"] * bool(rows)],
                entity_types=task.types_hash,
                precision=precision,
            ),
            parts=tuple(part.describe(public=True) for part in parts),
            models=used,
            precision=precision,
            train_cap=rows,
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
    entry = _entry_for(recipe, suite, plugins)
    shared = {f"{recipe.method}.{k}": v for k, v in budget.items() if k in method.options}
    standard = recipe.with_options(shared).with_options(entry.options)
    recipe = standard.with_options(settings.options)

    changes = {k: v for k, v in recipe.options.items() if v != standard.options[k]}
    standard_models = {**suite.models, **entry.models}
    models = {}
    for role in sorted(recipe.roles):
        if not (name := settings.models.get(role) or standard_models.get(role)):
            hosted = f", or {ENDPOINT_PREFIX}NAME for one at an endpoint, with OPENAI_API_KEY set"
            teachers = (
                f": a folder that `train` saved, or a method as in {_METHOD_PREFIX}twinre@base"
            )
            raise UserError(
                f"'{recipe.name}' needs a model as its {role}, and the suite '{suite.name}' has "
                f"none. Name one with --set models.{role}=NAME"
                f"{teachers * issubclass(recipe.roles[role], Teacher)}"
                f"{hosted * issubclass(recipe.roles[role], Chat)}."
            )
        models[role] = name
        if name != standard_models.get(role):
            changes[f"models.{role}"] = name
    changes |= {f"run.{name}": True for name in settings.run.departures}
    rows = _train_rows(settings.run, suite)
    changes |= {"run.train_rows": rows} if rows != suite.default_train_rows else {}
    suite_roles = tuple(role for role, name in models.items() if name == suite.models.get(role))
    taken = _budget_taken(recipe, suite, {*entry.options, *changes})
    teaching = {
        role: _enter_teacher(models[role], recipe, suite, plugins)
        for role in _teacher_roles(recipe)
        if models[role].startswith(_METHOD_PREFIX)
    }
    revisions, run = suite.revisions, settings.run.model_copy(update={"train_rows": rows})
    return Entrant(recipe, models, revisions, taken, suite_roles, run, changes, plugins, teaching)


def _train_rows(run: RunOptions, suite: Suite) -> int | None:
    """How many of each relation's rows the method takes, of those that the suite offers."""
    rows = run.train_rows or suite.default_train_rows
    if rows and suite.train_rows and rows > suite.train_rows:
        raise UserError(
            f"The suite '{suite.name}' offers {suite.train_rows} training rows a relation, and not "
            f"{rows}. The suite 'open' offers all."
        )
    return rows


def _teacher_roles(recipe: Recipe) -> list[str]:
    return [role for role, kind in recipe.roles.items() if issubclass(kind, Teacher)]


def _enter_teacher(
    name: str, student: Recipe, suite: Suite, plugins: Mapping[str, Plugin]
) -> Entrant:
    """`method:SPEC`, as it would enter the student's suite, or the bundled one after an @."""
    spec, _, other = name.removeprefix(_METHOD_PREFIX).partition("@")
    if other and other not in suite_names():
        raise unknown(f"bundled suite in '{name}':", other, suite_names())
    recipe = compose(spec, plugins)
    if _teacher_roles(recipe):
        raise UserError(f"'{name}' needs a teacher itself. Save it with `train`, and name that.")
    if recipe.traits.trains_on_unseen_names:
        raise UserError(f"'{name}' trains on the test relations' names, and so cannot teach.")
    refuse_unfit(name, recipe, student)
    return enter(spec, load_suite(other) if other else suite, plugins, Settings.of({}))


def _budget_taken(recipe: Recipe, suite: Suite, tuned: set[str]) -> dict[str, JsonValue]:
    """None stands for the method's own value. A rate may be tuned, but epochs always count."""
    options = recipe.parts[0].options
    return {
        name: None if value is None else options[name]
        for name, value in suite.budget.model_dump().items()
        if name in options and (name == "epochs" or f"{recipe.method}.{name}" not in tuned)
    }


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

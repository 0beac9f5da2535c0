"""From a name such as `ceda+mean-simcse` to parts, the owner of each hook, and options."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

from pydantic import JsonValue

from zsre_bench.data.examples import Relation
from zsre_bench.engine.backbone import Backbone
from zsre_bench.errors import UserError, unknown
from zsre_bench.methods.discovery import BrokenPluginError, Plugin
from zsre_bench.methods.hook_names import OWNED_HOOKS, PROTOTYPE_HOOKS
from zsre_bench.methods.loading import load
from zsre_bench.methods.part import Method
from zsre_bench.records.naming import without_paths
from zsre_bench.records.schema import PartUsed, Traits


@dataclass(frozen=True)
class Ingredient:
    """A part, the hooks that it serves in this method, and all of its options.

    `code_hash` is that of the process that planned the run, for the one that carries it out.
    """

    plugin: Plugin
    hooks: tuple[str, ...]
    options: Mapping[str, JsonValue]
    code_hash: str | None

    @property
    def wraps(self) -> tuple[str, ...]:
        return load(self.plugin).wraps

    def describe(self, *, public: bool = False) -> PartUsed:
        return PartUsed(
            name=self.plugin.name,
            source_hash=self.plugin.source_hash,
            version=load(self.plugin).version,
            code_hash=self.code_hash,
            options={k: without_paths(v) if public else v for k, v in self.options.items()},
        )


@dataclass(frozen=True)
class Recipe:
    """All that is needed to build a method but its models. The method itself is the first part."""

    name: str
    parts: tuple[Ingredient, ...]

    @property
    def method(self) -> str:
        return self.parts[0].plugin.name

    @property
    def cls(self) -> type[Method]:
        return cast(type[Method], load(self.parts[0].plugin).cls)

    @property
    def traits(self) -> Traits:
        """The method's own, with the resources of all its parts. Any can make it transductive."""
        each = [load(part.plugin).cls.traits for part in self.parts]
        resources = "; ".join(dict.fromkeys(t.resources for t in each if t.resources))
        joint = {"resources": resources, "transductive": any(t.transductive for t in each)}
        return self.cls.traits.model_copy(update=joint)

    def has(self, hook: str) -> bool:
        return any(hook in part.hooks for part in self.parts)

    @property
    def uses_examples(self) -> bool:
        """Whether it matters that a candidate relation has any."""
        return self.has("score") or self.has("adapt")

    @property
    def reads_rows_once(self) -> bool:
        """Whether one reading serves for any candidates. An `adapt` might change the reading."""
        return not (self.has("adapt") or self.has("score_pairs"))

    @property
    def roles(self) -> dict[str, type[Backbone]]:
        needs = (need for part in self.parts for need in load(part.plugin).needs.items())
        return {role: kind for role, kind in needs if issubclass(kind, Backbone)}

    @property
    def options(self) -> dict[str, JsonValue]:
        """Every option, as `plugin.option`."""
        return {f"{p.plugin.name}.{k}": v for p in self.parts for k, v in p.options.items()}

    def require_entity_types(self, relations: Iterable[Relation], source: str) -> None:
        lacking = [relation.id for relation in relations if relation.entity_types is None]
        if lacking and self.cls.entity_types == "required":
            raise UserError(
                f"'{self.method}' needs head and tail types for each relation, and {source} "
                f"has none for '{lacking[0]}'. See entity types in docs/data.md."
            )

    def with_options(self, settings: Mapping[str, object]) -> "Recipe":
        """Apply those `plugin.option` settings that concern this method's parts."""
        parts = {part.plugin.name: part for part in self.parts}
        for setting, value in settings.items():
            name, _, option = setting.partition(".")
            if part := parts.get(name):
                offered = load(part.plugin).options
                if option not in offered:
                    raise unknown("option", setting, [other.name for other in offered.values()])
                options = {**part.options, option: offered[option].parse(value)}
                parts[name] = replace(part, options=options)
        return replace(self, parts=tuple(parts.values()))


def compose(
    spec: str, plugins: Mapping[str, Plugin], defaults: Sequence[str] | None = None
) -> Recipe:
    """`+part` takes over hooks, wraps them, or adds a loss or stage. `-part` removes a default.

    `defaults` takes the place of the method's own default parts.
    """
    name, *changes = re.split(r"(?=[+-])", spec)
    if name not in plugins:
        raise unknown("method", name, _named(plugins, methods=True))
    cls = load(plugins[name]).cls
    if not issubclass(cls, Method):
        raise UserError(f"'{name}' is a part. Add it to a method, as in alignre+{name}.")
    defaults = cls.parts if defaults is None else defaults
    for default in defaults:
        if default not in plugins:
            cause = str(unknown("part", default, _named(plugins, methods=False)))
            raise BrokenPluginError(plugins[name].path, None, cause)

    serving: dict[str, tuple[str, ...]] = {name: load(plugins[name]).hooks}
    for default in defaults:  # a default part yields to the method's own hooks
        owned = {hook for hooks in serving.values() for hook in hooks if hook in OWNED_HOOKS}
        serving[default] = tuple(h for h in load(plugins[default]).hooks if h not in owned)
    standard = dict(serving)
    for change in changes:
        _apply(change, serving, plugins, spec)

    for part in list(serving)[1:]:
        if not (serving[part] or load(plugins[part]).wraps):
            if part not in standard:
                raise UserError(f"In '{spec}', a later part takes over all that '{part}' does.")
            del serving[part]
    _check_complete(spec, serving, {part: load(plugins[part]).wraps for part in serving})

    # Equal methods get equal names, however they were spelt.
    taken = {hook for hooks in serving.values() for hook in hooks if hook in OWNED_HOOKS}
    added = [f"+{p}" for p, h in serving.items() if p not in standard or set(h) - set(standard[p])]
    removed = [
        f"-{part}"
        for part, hooks in standard.items()
        if part not in serving and (set(hooks) - taken or load(plugins[part]).wraps)
    ]
    parts = tuple(
        Ingredient(plugins[p], serving[p], load(plugins[p]).defaults, load(plugins[p]).code_hash)
        for p in {**standard, **serving}
        if p in serving
    )
    return Recipe("".join([name, *removed, *added]), parts)


def _apply(
    change: str, serving: dict[str, tuple[str, ...]], plugins: Mapping[str, Plugin], spec: str
) -> None:
    name = change[1:]
    if change.startswith("-"):
        if name not in list(serving)[1:]:
            raise unknown(f"part to remove in '{spec}':", name, list(serving)[1:])
        del serving[name]
        return
    if name not in plugins:
        raise unknown("part", name, _named(plugins, methods=False))
    blueprint = load(plugins[name])
    if issubclass(blueprint.cls, Method) and not blueprint.cls.is_also_a_part:
        raise UserError(f"In '{spec}', '{name}' is a method, and only parts can be added.")
    if name == next(iter(serving)):
        raise UserError(f"In '{spec}', '{name}' is added to itself.")
    taken = set(blueprint.hooks) & set(OWNED_HOOKS)
    for other, hooks in serving.items():
        serving[other] = tuple(hook for hook in hooks if hook not in taken)
    serving[name] = blueprint.hooks


def _check_complete(
    spec: str, serving: Mapping[str, tuple[str, ...]], wrapping: Mapping[str, tuple[str, ...]]
) -> None:
    server = {hook: part for part, hooks in serving.items() for hook in hooks}
    missing = [hook for hook in PROTOTYPE_HOOKS if hook not in server]
    present = [hook for hook in PROTOTYPE_HOOKS if hook in server]
    if missing and "score_pairs" not in server:
        raise UserError(f"'{spec}' cannot score: no part implements {', '.join(missing)}.")
    if missing and present:
        raise UserError(
            f"In '{spec}', '{server[present[0]]}' would never be called: `{present[0]}` "
            f"serves methods with prototypes, and no part implements {', '.join(missing)}."
        )
    for part, hooks in wrapping.items():
        for hook in set(hooks) - server.keys():
            raise UserError(f"In '{spec}', '{part}' wraps `{hook}`, which no part implements.")
    if "loss" in server and "training_stages" not in server:
        raise UserError(
            f"In '{spec}', the loss of '{server['loss']}' would never be called: "
            "no part implements training_stages."
        )


def _named(plugins: Mapping[str, Plugin], *, methods: bool) -> list[str]:
    names = []
    for name, plugin in plugins.items():
        with suppress(BrokenPluginError):
            names += [name] if plugin.is_method == methods else []
    return names

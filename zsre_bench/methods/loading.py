"""Importing one plugin, and reading what it offers and needs from its class."""

import ast
import inspect
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any, get_type_hints

from pydantic import (
    ConfigDict,
    JsonValue,
    PydanticUserError,
    RootModel,
    TypeAdapter,
    ValidationError,
)

from zsre_bench.config import explain, parse_yaml, read_yaml
from zsre_bench.engine.backbone import Backbone
from zsre_bench.errors import UserError, first_line, unknown
from zsre_bench.locations import PLUGINS
from zsre_bench.methods.discovery import BrokenPluginError, Plugin
from zsre_bench.methods.fingerprints import code_hash, forget_edited_modules, syntax_hash
from zsre_bench.methods.hook_names import HOOKS
from zsre_bench.methods.hooks import PROJECT, Hooks
from zsre_bench.methods.part import Context, Method, Part

TESTED = PLUGINS / "tested.yaml"


@dataclass(frozen=True)
class Option:
    name: str
    adapter: TypeAdapter[Any]
    default: JsonValue

    def parse(self, value: object) -> JsonValue:
        """The value in its one canonical form. Text is read as YAML unless text is wanted."""
        try:
            try:
                typed = self.adapter.validate_python(value)
            except ValidationError:
                typed = self.adapter.validate_python(parse_yaml(str(value)))
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else f"As YAML: {error}"
            raise UserError(f"Option {self.name} cannot be {value!r}. {cause}.") from error
        canonical: JsonValue = self.adapter.dump_python(typed, mode="json")
        return canonical


@dataclass(frozen=True)
class Blueprint:
    """`needs` maps each positional argument to `Context` or to a kind of model.

    Results are keyed on `version` where there is one, and else on `code_hash`.
    """

    cls: type[Part]
    version: int | None
    code_hash: str | None
    hooks: tuple[str, ...]
    wraps: tuple[str, ...]
    needs: Mapping[str, type[Context] | type[Backbone]]
    options: Mapping[str, Option]

    @property
    def defaults(self) -> dict[str, JsonValue]:
        return {name: option.default for name, option in self.options.items()}


@cache
def load(plugin: Plugin) -> Blueprint:
    plugin.inspect()
    forget_edited_modules()
    module = _execute(plugin)
    classes = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Part)
        if value.__module__ == module.__name__
    ]
    if len(classes) != 1:
        cause = f"a plugin defines one subclass of Method or Part, and this has {len(classes)}."
        raise BrokenPluginError(plugin.path, 1, cause)
    [cls] = classes
    hooks = _hooks(plugin, cls)
    wraps = tuple(name for name in hooks if _is_wrapper(getattr(cls, name)))
    version = cls.version if _is_as_tested(plugin) else None
    code = None if version else code_hash(plugin.tree, plugin.path, plugin.package)
    served = tuple(name for name in hooks if name not in wraps)
    return Blueprint(cls, version, code, served, wraps, *_arguments(plugin, cls))


def describe_failure(error: BaseException, plugins: list[Plugin]) -> str:
    """The error, with the last line of a plugin that it passed through, or else its own line."""
    if isinstance(error, UserError):
        return str(error)
    paths = {str(plugin.path) for plugin in plugins}
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([frame for frame in frames if frame.filename in paths] or frames)[-1]
    cause = f"{type(error).__name__}: {first_line(error)}"
    return f"{cause} ({frame.filename}, line {frame.lineno})"


def _execute(plugin: Plugin) -> ModuleType:
    # A name of ours, so that an installed module stays as its other importers know it.
    module = ModuleType(f"zsre_bench_plugin_{plugin.name}")
    module.__file__ = str(plugin.path)
    module.__package__ = plugin.package
    sys.modules[module.__name__] = module  # dataclasses look their module up there
    try:
        exec(compile(plugin.tree, plugin.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(plugin.path)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise BrokenPluginError(plugin.path, line, f"{type(error).__name__}: {error}") from error
    return module


def _is_as_tested(plugin: Plugin) -> bool:
    """Whether it is a built-in that passed its version's golden test, and is unedited since."""
    return plugin.path.parent == PLUGINS and _tested().get(plugin.name) == syntax_hash(plugin.tree)


@cache
def _tested() -> dict[str, str]:
    return read_yaml(TESTED, RootModel[dict[str, str]]).root


def _is_wrapper(function: object) -> bool:
    options = getattr(function, f"{PROJECT}_impl")
    return bool(options["wrapper"] or options["hookwrapper"])


def _hooks(plugin: Plugin, cls: type[Part]) -> tuple[str, ...]:
    hooks = tuple(name for name in HOOKS if inspect.isroutine(getattr(cls, name, None)))
    for name in hooks:
        function = getattr(cls, name)
        if not hasattr(function, f"{PROJECT}_impl"):
            raise _fault(plugin, name, f"`{name}` lacks @hookimpl, so it would never be called.")
        if _is_wrapper(function) != inspect.isgeneratorfunction(function):
            cause = f"`{name}` needs both @hookimpl(wrapper=True) and a `yield`, or neither."
            raise _fault(plugin, name, cause)
        offered = inspect.signature(getattr(Hooks, name)).parameters
        # A signature would evaluate the annotations, which may be for type checkers alone.
        named, *starred = inspect.getargs(inspect.unwrap(function).__code__)
        for argument in filter(None, (*named, *starred)):
            if argument not in offered:
                valid = set(offered) - {"self"}
                raise _fault(plugin, name, str(unknown(f"`{name}` argument", argument, valid)))
    if not hooks and not issubclass(cls, Method):
        raise _fault(plugin, cls.__name__, f"it implements none of {', '.join(HOOKS)}.")
    return hooks


def _arguments(plugin: Plugin, cls: type[Part]) -> tuple[dict[str, Any], dict[str, Option]]:
    needs, options = {}, {}
    try:
        hints = get_type_hints(cls.__init__, include_extras=True)
        for name, argument in inspect.signature(cls).parameters.items():
            hint = hints.get(name)
            if isinstance(hint, type) and issubclass(hint, Context | Backbone):
                needs[name] = hint
            elif argument.default is argument.empty or hint is None:
                raise TypeError(
                    f"`{name}` must be a Context, a model such as `encoder: Encoder`, "
                    "or an option with a type and a default"
                )
            else:
                adapter = TypeAdapter[Any](hint, config=ConfigDict(allow_inf_nan=False))
                default = adapter.dump_python(
                    adapter.validate_python(argument.default), mode="json"
                )
                options[name] = Option(f"{plugin.name}.{name}", adapter, default)
    except ValidationError as error:
        raise _fault(plugin, "__init__", f"the default of `{name}`: {explain(error)}.") from error
    except (NameError, TypeError, PydanticUserError) as error:
        raise _fault(plugin, "__init__", f"{str(error).splitlines()[0]}.") from error
    return needs, options


def _fault(plugin: Plugin, definition: str, cause: str) -> BrokenPluginError:
    nodes = (n for n in ast.walk(plugin.tree) if isinstance(n, ast.FunctionDef | ast.ClassDef))
    line = next((node.lineno for node in nodes if node.name == definition), 1)
    return BrokenPluginError(plugin.path, line, cause)

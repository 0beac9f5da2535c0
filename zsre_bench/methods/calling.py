"""Calling a method's parts through pluggy, and naming the part whose result is wrong."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import pluggy
from torch import Tensor

from zsre_bench.errors import UserError
from zsre_bench.methods.hook_names import HOOKS, OWNED_HOOKS
from zsre_bench.methods.hooks import PROJECT, Hooks
from zsre_bench.methods.part import Part
from zsre_bench.methods.recipe import Recipe


class Calls:
    """`callers` and `score_unwrapped` are pluggy's own, and check nothing."""

    def __init__(self, recipe: Recipe, built: Mapping[str, Part]) -> None:
        self._recipe, self._built = recipe, built
        self.callers = {hook: self._caller(hook, wrapped=True) for hook in HOOKS}
        self.score_unwrapped = self._caller("score", wrapped=False)

    def __call__(self, hook: str, **arguments: object) -> Any:
        """The owner's result or, where all parts contribute, the list of theirs."""
        result = self.callers[hook](**arguments)
        parts = sum(hook in part.hooks for part in self._recipe.parts)
        if result is None or (hook not in OWNED_HOOKS and len(result) < parts):  # pluggy drops None
            raise self.fault(hook, "returned nothing")
        return result

    def expect(self, hook: str, value: object, *shape: object) -> Tensor:
        """`value`, if it is a tensor of that shape; a final `...` stands for more dimensions."""
        if not isinstance(value, Tensor):
            raise self.fault(hook, f"returned {type(value).__name__}, not a tensor")
        found: tuple[object, ...] = tuple(value.shape)
        if shape[-1:] == (...,) and len(found) >= len(shape):
            found = (*found[: len(shape) - 1], ...)
        if found != shape:
            expected = str(list(shape)).replace("Ellipsis", "...")
            raise self.fault(hook, f"returned the shape {list(value.shape)}, not {expected}")
        return value

    def fault(self, hook: str, cause: str) -> UserError:
        owners = [
            f"{part.plugin.name} ({part.plugin.path})"
            for part in self._recipe.parts
            if hook in (*part.hooks, *part.wraps)
        ]
        return UserError(f"`{hook}` of {' or '.join(owners)} {cause}.")

    def _caller(self, hook: str, *, wrapped: bool) -> pluggy.HookCaller:
        """Parts are called in their order, and a later wrapper goes around an earlier one."""
        manager = pluggy.PluginManager(PROJECT)
        manager.add_hookspecs(Hooks)
        serving = [part for part in reversed(self._recipe.parts) if hook in part.hooks]
        wrapping = [part for part in self._recipe.parts if wrapped and hook in part.wraps]
        for name in (part.plugin.name for part in (*serving, *wrapping)):  # the last goes first
            manager.register(SimpleNamespace(**{hook: getattr(self._built[name], hook)}), name)
        caller: pluggy.HookCaller = getattr(manager.hook, hook)
        return caller

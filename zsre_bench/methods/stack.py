"""A built method: its parts, called through their own plugin manager, with results checked."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pluggy
import torch
from torch import Tensor, nn

from zsre_bench.data.examples import Example, Relation, Subset
from zsre_bench.engine.backbone import Backbone
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.training import Objective
from zsre_bench.errors import UserError
from zsre_bench.methods.hooks import HOOKS, PROJECT, Hooks
from zsre_bench.methods.loading import load
from zsre_bench.methods.part import Context, Part
from zsre_bench.methods.recipe import Ingredient, Recipe
from zsre_bench.methods.step import Stage, Step
from zsre_bench.methods.vectors import Sentences, Views

CHUNK = 1024  # examples scored at a time: enough to sort by length, and memory stays flat
_PAIRS = 4096  # the same for methods that encode each example with each relation


class Stack(nn.Module):
    def __init__(
        self,
        recipe: Recipe,
        models: Mapping[str, ModelFiles],
        device: Device,
        *,
        seen: Sequence[Relation],
        unseen_names: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.recipe = recipe
        declared = tuple(unseen_names) if recipe.cls.traits.trains_on_unseen_names else None
        self.context = Context(tuple(seen), device, seed, declared, self._prototype_width)
        self.backbones = {role: kind(models[role], device) for role, kind in recipe.roles.items()}

        self._built: dict[str, Part] = {}
        # Views come first, so that the other parts can ask how wide they are.
        for part in sorted(recipe.parts, key=lambda part: "build_prototype" not in part.hooks):
            self._built[part.plugin.name] = self._build(part).to(device.name).eval()
        self.parts = nn.ModuleList(self._built[part.plugin.name] for part in recipe.parts)

        manager = pluggy.PluginManager(PROJECT)
        manager.add_hookspecs(Hooks)
        for part in reversed(recipe.parts):  # pluggy calls the last registered first
            manager.register(self._built[part.plugin.name], part.plugin.name)
        self._hooks = {
            hook: manager.subset_hook_caller(
                hook, [self._built[p.plugin.name] for p in recipe.parts if hook not in p.hooks]
            )
            for hook in HOOKS
        }
        self.eval()

    @property
    def parameter_count(self) -> int:
        frozen = sum(backbone.frozen_parameters for backbone in self.backbones.values())
        return frozen + sum(weight.numel() for weight in self.parameters())

    @property
    def cached_seconds(self) -> float:
        return sum(backbone.cached_seconds for backbone in self.backbones.values())

    def take_shortened(self) -> int:
        """How many examples were too long for a model since this was last called."""
        counts = [backbone.shortened for backbone in self.backbones.values()]
        for backbone in self.backbones.values():
            backbone.shortened = 0
        return max(counts, default=0)

    def has(self, hook: str) -> bool:
        return bool(self._hooks[hook].get_hookimpls())

    def scorer(self, relations: Sequence[Relation]) -> Callable[[Sequence[Example]], Tensor]:
        """Build the prototypes once, for a function that gives [examples, relations] scores."""
        with torch.no_grad():
            prototypes = self.prototypes(relations) if self.has("score") else None

        @torch.no_grad()
        def score_chunk(examples: Sequence[Example]) -> Tensor:
            scores = None
            if prototypes is not None:
                scores = self.match(self.sentences(examples).vectors, prototypes)
            if scores is None or self.has("score_pairs"):
                scores = self.score_pairs(examples, relations, scores)
            return scores

        def score(examples: Sequence[Example]) -> Tensor:
            size = CHUNK if prototypes is not None else max(1, _PAIRS // len(relations))
            chunks = [score_chunk(examples[n : n + size]) for n in range(0, len(examples), size)]
            scores = torch.cat(chunks).float().cpu()
            if not scores.isfinite().all():
                raise UserError(f"'{self.recipe.name}' gave scores that are NaN or infinite.")
            return scores

        return score

    def predict(self, rows: Subset) -> list[int]:
        """The best of the rows' relations for each example. No part is shown the labels."""
        return self.scorer(rows.relations)(rows.examples).argmax(1).tolist()

    def sentences(self, examples: Sequence[Example]) -> Sentences:
        [result] = self._call("encode_sentence", examples=examples)
        sentences = result if isinstance(result, Sentences) else Sentences(result)
        self._expect("encode_sentence", sentences.vectors, len(examples), ...)
        return sentences

    def prototypes(self, relations: Sequence[Relation]) -> Tensor:
        [views] = self._call("build_prototype", relations=relations)
        if not isinstance(views, Views):
            raise self._fault("build_prototype", f"returned {type(views).__name__}, not Views")
        self._expect("build_prototype", views.vectors, len(relations), len(views.kinds), ...)
        self._expect("build_prototype", views.mask, len(relations), len(views.kinds))
        [prototypes] = self._call("aggregate", views=views)
        return self._expect("aggregate", prototypes, len(relations), *views.vectors.shape[2:])

    def match(self, sentences: Tensor, prototypes: Tensor) -> Tensor:
        [scores] = self._call("score", sentences=sentences, prototypes=prototypes)
        return self._expect("score", scores, len(sentences), len(prototypes))

    def score_pairs(
        self, examples: Sequence[Example], relations: Sequence[Relation], scores: Tensor | None
    ) -> Tensor:
        [result] = self._call("score_pairs", examples=examples, relations=relations, scores=scores)
        return self._expect("score_pairs", result, len(examples), len(relations))

    def objectives(self, rows: Subset) -> list[Objective]:
        """The training stages, in the engine's terms."""
        lists = self._call("training_stages")
        if not all(isinstance(x, Sequence) and all(isinstance(s, Stage) for s in x) for x in lists):
            raise self._fault("training_stages", "must return a list of Stage")
        stages: list[Stage] = [stage for stages in lists for stage in stages]
        wanted = any(stage.loss is None for stage in stages)
        if wanted and not self.has("loss"):
            raise self._fault("training_stages", "has a stage with no loss, and no part has one")
        if stages and self.has("loss") and not wanted:
            raise self._fault("loss", "would never be called: every stage has a loss of its own")
        return [
            Objective(
                stage,
                list(self.parameters() if stage.parameters is None else stage.parameters),
                partial(stage.rows, rows) if stage.rows else lambda: rows,
                partial(self._loss, stage),
            )
            for stage in stages
        ]

    @torch.no_grad()
    def after_training(self, rows: Subset) -> None:
        def encode(examples: Sequence[Example]) -> Tensor:
            if not self.has("encode_sentence"):
                raise self._fault("after_training", "calls `encode`, but no part encodes sentences")
            return self.sentences(examples).vectors

        self._hooks["after_training"](rows=rows, encode=encode)

    def _loss(self, stage: Stage, batch: Subset) -> Tensor:
        step = Step(self, batch)
        if stage.loss:
            return self._expect("training_stages", stage.loss(step))
        return torch.stack([self._expect("loss", x) for x in self._call("loss", step=step)]).sum()

    def _build(self, part: Ingredient) -> Part:
        blueprint = load(part.plugin)
        offered: dict[str, Context | Backbone] = {**self.backbones}
        arguments = {name: offered.get(name, self.context) for name in blueprint.needs}
        for name, value in part.options.items():
            arguments[name] = blueprint.options[name].adapter.validate_python(value)
        return blueprint.cls(**arguments)

    def _prototype_width(self) -> int:
        builder: Any = next(iter(self._built.values()), None)
        if not hasattr(builder, "build_prototype"):
            raise UserError("`prototype_width` is known only once another part builds the views.")
        with torch.no_grad():
            width: int = builder.build_prototype(self.context.seen[:1]).vectors.shape[-1]
        return width

    def _call(self, hook: str, **arguments: object) -> list[Any]:
        results: list[Any] = self._hooks[hook](**arguments)
        if len(results) < len(self._hooks[hook].get_hookimpls()):  # pluggy drops a None
            raise self._fault(hook, "returned nothing")
        return results

    def _expect(self, hook: str, value: object, *shape: object) -> Tensor:
        """`value`, if it is a tensor of that shape; a final `...` stands for more dimensions."""
        if not isinstance(value, Tensor):
            raise self._fault(hook, f"returned {type(value).__name__}, not a tensor")
        found: tuple[object, ...] = tuple(value.shape)
        if shape[-1:] == (...,) and len(found) >= len(shape):
            found = (*found[: len(shape) - 1], ...)
        if found != shape:
            expected = str(list(shape)).replace("Ellipsis", "...")
            raise self._fault(hook, f"returned the shape {list(value.shape)}, not {expected}")
        return value

    def _fault(self, hook: str, cause: str) -> UserError:
        owners = [
            f"{p.plugin.name} ({p.plugin.path})" for p in self.recipe.parts if hook in p.hooks
        ]
        return UserError(f"`{hook}` of {' or '.join(owners)} {cause}.")

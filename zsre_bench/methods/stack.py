"""A built method: its parts, and how their hooks combine into scores and losses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from zsre_bench.data.examples import Example, Relation, Subset
from zsre_bench.data.tasks import blind_order
from zsre_bench.engine.backbone import Backbone, Network
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.training import Objective
from zsre_bench.errors import UserError
from zsre_bench.methods.adapting import Adaptation, Reading, Rescore
from zsre_bench.methods.calling import Calls
from zsre_bench.methods.likeness import Likeness
from zsre_bench.methods.loading import load
from zsre_bench.methods.part import Context, Part
from zsre_bench.methods.recipe import Ingredient, Recipe
from zsre_bench.methods.step import Stage, Step
from zsre_bench.methods.teacher import Teacher
from zsre_bench.methods.vectors import Sentences, Views

Scorer = Callable[[Sequence[Example]], Tensor]
Encode = Callable[[Sequence[Example]], Sentences]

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
        device.seed(seed)
        self.recipe = recipe
        declared = tuple(unseen_names) if recipe.cls.traits.trains_on_unseen_names else None
        self.context = Context(
            tuple(seen), device, seed, declared, self._prototype_width, self._new_parameters
        )
        self.backbones = {role: kind(models[role], device) for role, kind in recipe.roles.items()}

        self._built: dict[str, Part] = {}
        # Views come first, so that the other parts can ask how wide they are.
        for part in sorted(recipe.parts, key=lambda part: "build_prototype" not in part.hooks):
            self._built[part.plugin.name] = self._build(part).to(device.name).eval()
        self.parts = nn.ModuleList(self._built[part.plugin.name] for part in recipe.parts)

        self._hooks = Calls(recipe, self._built)
        self.eval()

    @property
    def networks(self) -> list[Network]:
        return [each for each in self.backbones.values() if isinstance(each, Network)]

    @property
    def teachers(self) -> list[Teacher]:
        return [each for each in self.backbones.values() if isinstance(each, Teacher)]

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
        return self.recipe.has(hook)

    @contextmanager
    def in_float32(self) -> Iterator[None]:
        with ExitStack() as blocks:
            for network in self.networks:
                blocks.enter_context(network.in_float32())
            yield

    def scorer(self, relations: Sequence[Relation], encode: Encode | None = None) -> Scorer:
        """Build the prototypes and adapt once, for a function that gives [examples, relations]."""
        with self._predicting():
            prototypes = self.prototypes(relations) if self.has("score") else None
            adaptations = self._adaptations(relations, prototypes)
        rescorers = [each.rescore for each in adaptations if each.rescore]
        worded = [relations, *(each.relations for each in adaptations if each.relations)][-1]
        is_transductive = self.recipe.traits.transductive

        @self._predicting()
        def score_chunk(examples: Sequence[Example]) -> Tensor:
            scores = None
            if prototypes is not None:
                scores = self._rescored(self._read(prototypes, examples, encode), rescorers)
            if scores is None or self.has("score_pairs"):
                scores = self.score_pairs(examples, worded, scores)
            return scores

        def score(examples: Sequence[Example]) -> Tensor:
            size = CHUNK if prototypes is not None else max(1, _PAIRS // len(relations))
            size = len(examples) if is_transductive else size
            chunks = [score_chunk(examples[n : n + size]) for n in range(0, len(examples), size)]
            scores = torch.cat(chunks).float().cpu()
            if not scores.isfinite().all():
                raise UserError(f"'{self.recipe.name}' gave scores that are NaN or infinite.")
            return scores

        return score

    def scores(self, rows: Subset, encode: Encode | None = None) -> Tensor:
        """[examples, relations]. No part sees the labels, or an order that follows from them."""
        order = blind_order(rows.examples)
        scores = self.scorer(rows.relations, encode)([rows.examples[place] for place in order])
        return scores[torch.tensor(order).argsort()]

    def scores_of_each(self, sheets: Sequence[Subset]) -> list[Tensor]:
        """Sheets with the same rows encode them once, if the method allows."""
        repeats_rows = len({sheet.examples for sheet in sheets}) < len(sheets)
        if not (repeats_rows and self.recipe.reads_rows_once):
            return [self.scores(sheet) for sheet in sheets]
        remembered = cache(lambda chunk: self._for_score(self.sentences(list(chunk))))
        return [self.scores(sheet, lambda chunk: remembered(tuple(chunk))) for sheet in sheets]

    def predict(self, rows: Subset) -> list[int]:
        return self.scores(rows).argmax(1).tolist()

    def sentences(self, examples: Sequence[Example]) -> Sentences:
        sentences = Sentences.of(self._hooks("encode_sentence", examples=examples))
        self._hooks.expect("encode_sentence", sentences.vectors, len(examples), ...)
        return sentences

    def prototypes(self, relations: Sequence[Relation]) -> Tensor:
        views = self._hooks("build_prototype", relations=relations)
        if not isinstance(views, Views):
            raise self._hooks.fault(
                "build_prototype", f"returned {type(views).__name__}, not Views"
            )
        self._hooks.expect("build_prototype", views.vectors, len(relations), len(views.kinds), ...)
        self._hooks.expect("build_prototype", views.mask, len(relations), len(views.kinds))
        prototypes = self._hooks("aggregate", views=views)
        return self._hooks.expect("aggregate", prototypes, len(relations), *views.vectors.shape[2:])

    def match(self, sentences: Tensor | Sentences, prototypes: Tensor) -> Tensor:
        vectors = Sentences.of(sentences).vectors
        try:
            scores = self._hooks("score", **self._score_arguments(sentences, prototypes))
        except RuntimeError as error:
            if (width := vectors.shape[-1]) == prototypes.shape[-1]:
                raise
            cause = (
                f"cannot match sentence vectors {width} wide with prototypes "
                f"{prototypes.shape[-1]} wide. Choose models of one width, or end "
                "`encode_sentence` with a linear layer to context.prototype_width"
            )
            raise self._hooks.fault("score", cause) from error
        return self._hooks.expect("score", scores, len(vectors), len(prototypes))

    def score_pairs(
        self, examples: Sequence[Example], relations: Sequence[Relation], scores: Tensor | None
    ) -> Tensor:
        result = self._hooks("score_pairs", examples=examples, relations=relations, scores=scores)
        return self._hooks.expect("score_pairs", result, len(examples), len(relations))

    def objectives(self, rows: Subset) -> list[Objective]:
        """The training stages, in the engine's terms."""
        lists = self._hooks("training_stages")
        if not all(isinstance(x, Sequence) and all(isinstance(s, Stage) for s in x) for x in lists):
            raise self._hooks.fault("training_stages", "must return a list of Stage")
        stages: list[Stage] = [stage for stages in lists for stage in stages]
        wanted = any(stage.loss is None for stage in stages)
        if wanted and not self.has("loss"):
            raise self._hooks.fault(
                "training_stages", "has a stage with no loss, and no part has one"
            )
        if stages and self.has("loss") and not wanted:
            raise self._hooks.fault(
                "loss", "would never be called: every stage has a loss of its own"
            )
        return [
            Objective(
                stage,
                self._trained_by(stage),
                partial(stage.rows, rows) if stage.rows else rows,
                partial(self._loss, stage),
            )
            for stage in stages
        ]

    @torch.no_grad()
    def after_training(self, rows: Subset) -> None:
        def encode(examples: Sequence[Example]) -> Sentences:
            if not self.has("encode_sentence"):
                raise self._hooks.fault(
                    "after_training", "calls `encode`, but no part encodes sentences"
                )
            return self._for_score(self.sentences(examples))

        self._hooks.callers["after_training"](
            rows=rows, encode=lambda examples: encode(examples).vectors, encode_with_extras=encode
        )

    @contextmanager
    def _predicting(self) -> Iterator[None]:
        with torch.no_grad(), ExitStack() as blocks:
            for teacher in self.teachers:
                blocks.enter_context(teacher.away())
            yield

    def _read(
        self, prototypes: Tensor | None, examples: Sequence[Example], encode: Encode | None = None
    ) -> Reading:
        if prototypes is None:
            raise self._hooks.fault("adapt", "calls `read`, which needs a method with prototypes")
        sentences = (encode or self.sentences)(examples)
        return Reading(examples, sentences, self.match(sentences, prototypes))

    def _adaptations(
        self, relations: Sequence[Relation], prototypes: Tensor | None
    ) -> list[Adaptation]:
        read = partial(self._read, prototypes)
        found: list[Adaptation] = self._hooks(
            "adapt", relations=relations, prototypes=prototypes, read=read
        )
        for each in found:
            if not isinstance(each, Adaptation):
                raise self._hooks.fault(
                    "adapt", f"returned {type(each).__name__}, not an Adaptation"
                )
            if each.rescore and prototypes is None:
                raise self._hooks.fault(
                    "adapt", "gives `rescore`, which needs a method with prototypes"
                )
            if each.relations and [r.id for r in each.relations] != [r.id for r in relations]:
                raise self._hooks.fault("adapt", "must keep the relations' ids and order")
            if each.relations and not self.has("score_pairs"):
                raise self._hooks.fault("adapt", "gives `relations`, but no part has `score_pairs`")
        if prototypes is not None and any(relation.examples for relation in relations):
            return [Adaptation(rescore=Likeness(relations, read)), *found]
        return found

    def _rescored(self, reading: Reading, rescorers: Sequence[Rescore]) -> Tensor:
        for rescore in rescorers:
            scores = self._hooks.expect("adapt", rescore(reading), *reading.scores.shape)
            reading = replace(reading, scores=scores)
        return reading.scores

    def _trained_by(self, stage: Stage) -> list[nn.Parameter]:
        named = self.parameters() if stage.parameters is None else stage.parameters
        if not (trained := list(dict.fromkeys([*named, *stage.grouped]))):
            raise self._hooks.fault("training_stages", "has a stage with no parameter to train")
        return trained

    def _loss(self, stage: Stage, batch: Subset) -> Tensor:
        step = Step(self, batch)
        if stage.loss:
            return self._hooks.expect("training_stages", stage.loss(step))
        return torch.stack(
            [self._hooks.expect("loss", x) for x in self._hooks("loss", step=step)]
        ).sum()

    def _build(self, part: Ingredient) -> Part:
        blueprint = load(part.plugin)
        if blueprint.code_hash != part.code_hash:
            raise UserError(f"A module that {part.plugin.path} imports was edited during the run.")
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

    def _new_parameters(self) -> list[nn.Parameter]:
        pretrained = {weight for network in self.networks for weight in network.parameters()}
        return [w for w in nn.ModuleList(self._built.values()).parameters() if w not in pretrained]

    def _match_unwrapped(self, sentences: Tensor | Sentences, prototypes: Tensor) -> Tensor:
        scores: Tensor = self._hooks.score_unwrapped(**self._score_arguments(sentences, prototypes))
        return scores

    def _score_arguments(self, given: Tensor | Sentences, prototypes: Tensor) -> dict[str, object]:
        sentences = self._for_score(Sentences.of(given))
        return {
            "sentences": sentences.vectors,
            "prototypes": prototypes,
            "extras": sentences.extras,
            "scorer": self._match_unwrapped,
        }

    def _for_score(self, sentences: Sentences) -> Sentences:
        """Extras that serve only a loss may be anything. Those of `score` may be kept by row."""
        if not any(
            "extras" in each.argnames for each in self._hooks.callers["score"].get_hookimpls()
        ):
            return Sentences(sentences.vectors)
        for name, extra in sentences.extras.items():
            has_rows = isinstance(extra, Tensor) and extra.shape[:1] == sentences.vectors.shape[:1]
            if not (has_rows and name.isidentifier()):
                cause = (
                    f"returned the extra '{name}'. As `score` takes the extras, each must be "
                    "a tensor with a row for each sentence, and be named like a variable"
                )
                raise self._hooks.fault("encode_sentence", cause)
        return sentences

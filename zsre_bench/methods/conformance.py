"""The checks that every method must pass, run in float32 on tiny random models."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from torch import Tensor

from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.examples import EntityTypes, Example, Relation, Subset
from zsre_bench.engine.backbone import Backbone
from zsre_bench.engine.device import pick_device
from zsre_bench.engine.hub import ModelFiles, find_model
from zsre_bench.engine.random_models import write_tiny_model
from zsre_bench.engine.shortcuts import relative_gap
from zsre_bench.errors import UserError
from zsre_bench.methods.discovery import discover
from zsre_bench.methods.fitting import fit
from zsre_bench.methods.independence import TOLERANCE, each_alone
from zsre_bench.methods.loading import describe_failure
from zsre_bench.methods.recipe import Recipe, compose
from zsre_bench.methods.saving import load_stack, save
from zsre_bench.methods.stack import Stack
from zsre_bench.methods.teacher import Teacher
from zsre_bench.methods.teacher_files import find_teacher

_TYPES = (("person", "location"), ("organisation", None), (None, None))


@dataclass(frozen=True)
class Result:
    check: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""


class _SkippedError(Exception):
    pass


def check_method(
    recipe: Recipe, plugins: Sequence[Path] = (), models: Mapping[str, ModelFiles] | None = None
) -> Iterator[Result]:
    """Tiny models play the roles that `models` lacks. Stops early only if it cannot score."""
    with TemporaryDirectory() as folder:
        trial = _Trial(recipe, plugins, models or {}, Path(folder))
        checks: list[tuple[str, Callable[[], None]]] = [
            ("shapes and finite values", trial.build),
            ("every parameter gets a gradient", trial.gradients),
            ("scores ignore batch companions", trial.companions),
            ("scores ignore relation order", trial.order),
            ("save and load agree", trial.reload),
            ("a relation's text changes its score", trial.text),
        ]
        for name, check in checks:
            try:
                check()
                yield Result(name, "passed")
            except _SkippedError as reason:
                yield Result(name, "skipped", str(reason))
            except Exception as error:
                files = [part.plugin for part in recipe.parts]
                yield Result(name, "failed", describe_failure(error, files))
                if check == trial.build:
                    return


class _Trial:
    def __init__(
        self,
        recipe: Recipe,
        plugins: Sequence[Path],
        models: Mapping[str, ModelFiles],
        folder: Path,
    ) -> None:
        self.recipe, self.plugins, self.models, self.folder = recipe, plugins, models, folder
        self.device = pick_device("cpu", "fp32")
        demo = load_dataset("demo")
        relations = [self._typed(relation) for relation in demo.relations.values()]
        examples = [self._with_types([row.example for row in rows]) for rows in demo.rows.values()]
        self.seen = Subset(
            tuple(relations[:4]),
            tuple(examples[label][n] for n in range(2) for label in range(4)),
            tuple(range(4)) * 2,
        )
        # Users' relations may have a name and nothing else.
        self.unseen = [*relations[4:6], replace(relations[6], description="", aliases=())]
        self.rewritten = replace(relations[7], id=self.unseen[0].id)
        self.examples = [each[0] for each in examples[4:8]]
        self.texts = [example.text() for example in (*self.seen.examples, *self.examples)]
        self.texts += [" ".join([r.label, r.description, *r.aliases]) for r in relations[:8]]

    def build(self) -> None:
        roles = self.recipe.roles.items()
        models = {role: self.models.get(role) or self._tiny(role, kind) for role, kind in roles}
        names = [relation.label for relation in self.unseen]
        self.stack = Stack(
            self.recipe, models, self.device, seen=self.seen.relations, unseen_names=names
        )
        self._scores(self.examples, self.unseen)
        self._scores(self.examples[:1], self.unseen[:1])

    def gradients(self) -> None:
        """Also trains a little, so that the later checks see whatever state training changes."""
        objectives = self.stack.objectives(self.seen)
        if not objectives:
            fit(self.stack, self.seen)
            raise _SkippedError("the method has no training stage")
        reached: set[int] = set()
        for objective in objectives:
            self.stack.train().zero_grad()
            loss = objective.loss(self.seen)
            if not loss.requires_grad:
                raise UserError("A stage's loss depends on no parameter.")
            loss.backward()
            gradients = {id(p): p.grad for p in objective.parameters if p.grad is not None}
            if not all(tensor.isfinite().all() for tensor in (loss, *gradients.values())):
                raise UserError("A loss or a gradient is NaN or infinite.")
            reached |= gradients.keys()
        self.stack.eval().zero_grad()
        fit(self.stack, self.seen, epochs=1)
        idle = [
            f"{part.plugin.name}.{name}"
            for part, module in zip(self.recipe.parts, self.stack.parts, strict=True)
            for name, parameter in module.named_parameters()
            if parameter.requires_grad and id(parameter) not in reached
        ]
        if idle:
            raise UserError(f"No stage trains {', '.join(idle[:3])}{', …' * (len(idle) > 3)}.")

    def companions(self) -> None:
        if self.recipe.traits.transductive:
            raise _SkippedError("the method declares transductive=True")
        alone = each_alone(self.stack.eval().scorer(self.unseen), self.examples)
        hint = "A method that samples must draw from context.random(example, relation)."
        self._expect_same(alone, f"when each sentence is scored alone. {hint}")

    def order(self) -> None:
        if self.recipe.cls.traits.reads_labels_together:
            raise _SkippedError("the method declares reads_labels_together=True")
        turned = self._scores(self.examples, [*self.unseen[1:], self.unseen[0]])
        hint = "If it reads them all in one pass, declare Traits(reads_labels_together=True)."
        self._expect_same(turned.roll(1, 1), f"when the relations come in another order. {hint}")

    def reload(self) -> None:
        save(self.stack, self.folder / "saved")
        loaded = load_stack(self.folder / "saved", "cpu", "fp32", self.plugins)
        hint = "Keep what training changes in parameters or buffers."
        self._expect_same(loaded.scorer(self.unseen)(self.examples), f"after loading. {hint}")

    def text(self) -> None:
        if not self.recipe.cls.traits.reads_relation_text:
            raise _SkippedError("the method declares reads_relation_text=False")
        changed = self._scores(self.examples, [self.rewritten, *self.unseen[1:]])
        if relative_gap(changed[:, 0], self._scores(self.examples, self.unseen)[:, 0]) <= TOLERANCE:
            raise UserError(
                "A relation got a new label, description and aliases, and kept its score."
            )

    def _tiny(self, role: str, kind: type[Backbone]) -> ModelFiles:
        folder = self.folder / role
        if not issubclass(kind, Teacher):
            return find_model(str(write_tiny_model(kind, folder, self.texts)))
        built_in = discover()
        save(Stack(compose("overlap", built_in), {}, self.device, seen=()), folder)
        return find_teacher(folder, built_in)

    def _scores(self, examples: Sequence[Example], relations: Sequence[Relation]) -> Tensor:
        return self.stack.eval().scorer(relations)(examples)

    def _expect_same(self, scores: Tensor, circumstance: str) -> None:
        if (gap := relative_gap(scores, self._scores(self.examples, self.unseen))) > TOLERANCE:
            raise UserError(f"Scores change by {gap:.2g} of their size {circumstance}")

    def _with_types(self, examples: Sequence[Example]) -> list[Example]:
        """Some are unknown, as they may be in users' data."""
        if not self.recipe.cls.traits.reads_example_types:
            return list(examples)
        return [e.with_types(*_TYPES[len(e.words) % len(_TYPES)]) for e in examples]

    def _typed(self, relation: Relation) -> Relation:
        if self.recipe.cls.entity_types == "unused":
            return relation
        types = EntityTypes(relation.aliases[:1], relation.aliases[1:], relation.definition)
        return replace(relation, entity_types=types)

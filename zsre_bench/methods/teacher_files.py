"""From a saved folder, or a method, to all that a cell needs to know of it as a teacher."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from torch import Tensor

from zsre_bench.data.examples import Example, Relation
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles, file_hashes
from zsre_bench.hashing import digest
from zsre_bench.methods.discovery import Plugin
from zsre_bench.methods.learnt import Learnt
from zsre_bench.methods.recipe import Recipe
from zsre_bench.methods.saving import SavedModel
from zsre_bench.methods.stack import Stack
from zsre_bench.methods.teacher import Scores, TeacherFiles
from zsre_bench.methods.typed_scorer import TypedScorer


@dataclass(frozen=True, kw_only=True)
class MethodTeacher(TeacherFiles):
    """It learns only its student's rows, so it serves every split."""

    models: Mapping[str, ModelFiles]

    @classmethod
    def of(cls, name: str, recipe: Recipe, models: Mapping[str, ModelFiles]) -> "MethodTeacher":
        return cls(
            name=name,
            revision=digest({role: m.revision for role, m in models.items()}, _code(recipe)),
            path=Path(),
            learnt=Learnt.of((), (m.name for m in models.values())),
            recipe=recipe,
            models=models,
        )


def appoint_teachers(student: Stack) -> list[Stack]:
    """Build those that are methods, and give them their roles. They are not trained yet."""
    context, built = student.context, []
    for teacher in student.teachers:
        if isinstance(files := teacher.files, MethodTeacher):
            stack = Stack(
                files.recipe, files.models, context.device, seen=context.seen, seed=context.seed
            )
            teacher.appoint(_scores_of(stack))
            built.append(stack)
    return built


def find_teacher(folder: Path, plugins: Mapping[str, Plugin]) -> TeacherFiles:
    """Its plugins count as they are today, since today's code will run its weights."""
    saved = SavedModel.read(folder := folder.expanduser().resolve(), plugins)
    return TeacherFiles(
        name=folder.name,
        revision=digest(file_hashes(folder), _code(saved.recipe)),
        path=folder,
        learnt=saved.manifest.learnt,
        recipe=saved.recipe,
        open=partial(_open, saved),
    )


def _code(recipe: Recipe) -> list[object]:
    return [(used.identity, used.options) for used in (part.describe() for part in recipe.parts)]


def _open(saved: SavedModel, device: Device) -> Scores:
    return _scores_of(saved.open(device))


def _scores_of(stack: Stack) -> Scores:
    scorer = TypedScorer(stack)

    def scores(examples: Sequence[Example], relations: Sequence[Relation]) -> Tensor:
        allowed = [tuple(range(len(relations)))] * len(examples)
        return scorer(examples, allowed, scorer.usable(relations)).scores

    return scores

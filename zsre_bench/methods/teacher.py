"""Another method in a role: frozen, and there only while its student trains."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from zsre_bench.data.examples import Example, Relation
from zsre_bench.engine.backbone import Backbone
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.errors import UserError
from zsre_bench.methods.learnt import Learnt
from zsre_bench.methods.recipe import Recipe

Scores = Callable[[Sequence[Example], Sequence[Relation]], Tensor]


@dataclass(frozen=True, kw_only=True)
class TeacherFiles(ModelFiles):
    """`revision` covers its weights and the code of its plugins.

    `open` is None for a method that has yet to be trained.
    """

    learnt: Learnt
    recipe: Recipe
    open: Callable[[Device], Scores] | None = None


class Teacher(Backbone):
    """A folder that `train` saved, or a method that learns the student's rows before it does.

    It is no `nn.Module`, so the student's stages do not train it, and it is not counted or saved.
    """

    def __init__(self, files: ModelFiles, device: Device) -> None:
        super().__init__(files, device)
        # A student that was loaded knows only its teacher's name.
        self._source = files if isinstance(files, TeacherFiles) else None
        self._scores: Scores | None = None
        self._is_away = False

    @property
    def learnt(self) -> Learnt:
        return self._source.learnt if self._source else Learnt()

    def scores(self, examples: Sequence[Example], relations: Sequence[Relation]) -> Tensor:
        """[examples, relations], as the teacher predicts: with no dropout and no gradient."""
        if self._source and self._source.open and not (self._scores or self._is_away):
            self._scores = self._source.open(self.device)
        if self._is_away or self._scores is None:
            raise UserError(
                f"The teacher '{self.files.name}' was asked during prediction, or before training. "
                "A saved student has no teacher, so ask it only in a loss, a stage's `rows` or "
                "`after_training`."
            )
        return self._scores(examples, relations).to(self.device.name)

    def appoint(self, scores: Scores) -> None:
        self._scores = scores

    @contextmanager
    def away(self) -> Iterator[None]:
        """While its student predicts, so that a run tests what a saved student would do."""
        self._is_away = True
        try:
            yield
        finally:
            self._is_away = False

    def save(self, folder: Path) -> None:
        """A student is meant to be the smaller model."""

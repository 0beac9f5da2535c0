"""How much work some cells hold, as far as that can be told with no model loaded."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil

from zsre_bench.cells.cell import Cell
from zsre_bench.cells.model_cache import is_kept
from zsre_bench.methods.loading import load
from zsre_bench.methods.teacher import Teacher
from zsre_bench.records.schema import Record


@dataclass
class Workload:
    """`steps` leaves out those of the parts that are `uncounted`."""

    training_rows: int = 0
    steps: int = 0
    uncounted: set[str] = field(default_factory=set)
    test_rows: int = 0


def workload(cells: Iterable[tuple[Cell, Record | None]]) -> Workload:
    """Each cell comes with the record that it reuses. A track trains again a model not kept."""
    work = Workload()
    for cell, record in cells:
        work.test_rows += cell.rows_to_score(record)
        if record is None or (cell.exams_missing_from(record) and not is_kept(record)):
            _add_training(work, cell)
    return work


def _add_training(work: Workload, cell: Cell) -> None:
    """Only a built method has stages, so each part is taken to have one, set by its options."""
    recipe, rows = cell.entrant.recipe, len(cell.training_rows)
    training = [part for part in recipe.parts if "training_stages" in part.hooks]
    work.training_rows += rows if training else 0
    for part in training:
        epochs, size = part.options.get("epochs"), part.options.get("batch_size")
        writes_rows = part is recipe.parts[0] and recipe.cls.traits.trains_on_unseen_names
        writes_rows |= any(issubclass(kind, Teacher) for kind in load(part.plugin).needs.values())
        if isinstance(epochs, int) and isinstance(size, int) and size > 0 and not writes_rows:
            work.steps += epochs * ceil(rows / size)
        else:
            work.uncounted.add(part.plugin.name)

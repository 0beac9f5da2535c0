"""Who may teach whom: above all, what a teacher has learnt stays out of its student's tests."""

from zsre_bench.data.files import listing
from zsre_bench.data.tasks import Task
from zsre_bench.errors import UserError
from zsre_bench.methods.recipe import Recipe
from zsre_bench.methods.teacher import TeacherFiles
from zsre_bench.tracks.track import Exam


def refuse_unfit(name: str, teacher: Recipe, student: Recipe) -> None:
    if teacher.cls.entity_types == "required" != student.cls.entity_types:
        raise UserError(
            f"The teacher '{name}' needs the relations' entity types, and sees what its student "
            f"does. Give '{student.method}' entity_types = 'required'."
        )


def refuse_leak(teacher: TeacherFiles, task: Task) -> None:
    """`train` has no test relations, and so may use any teacher."""
    if task.test.relations and teacher.learnt.adapters:
        raise UserError(
            f"The teacher '{teacher.name}' has learnt from '{teacher.learnt.adapters[0]}', which "
            "was tuned on all of FewRel's relations, so no benchmark may use it. It serves `train`."
        )
    if known := teacher.learnt.among(task.test.relations):
        raise UserError(
            f"The teacher '{teacher.name}', or a teacher of its own, was trained on test relations "
            f"of {task.dataset} m={len(task.split.test)} split {task.split.number}: "
            f"{listing(relation.label for relation in known)}. Its student would not be zero-shot. "
            "Train the teacher without them, for example on the rows that `export` writes."
        )


def leak_obstacle(teacher: TeacherFiles, exam: Exam) -> str:
    """Seen relations count too, since nothing says which of their rows the teacher had."""
    is_known = any(teacher.learnt.among(sheet.relations) for sheet in exam.sheets)
    return "its teacher was trained on some of these relations" * is_known

import pytest
import torch
from support import batch_of, build

from zsre_bench import Example, Subset
from zsre_bench.methods.fitting import fit


def taught(tiny, rows, scores, **options):
    """A student with no training of its own, and the pairs that its teacher was asked about."""
    stack = build("twinre+distil", tiny, rows.relations, twinre__epochs=0, **options)
    [teacher], asked = stack.teachers, []

    def answer(examples, relations):
        assert relations == rows.relations
        asked.extend(examples)
        return scores(examples)

    teacher.scores = answer
    fit(stack, rows)
    return stack, asked


def test_a_student_follows_its_teacher_against_the_labels(tiny, demo):
    rows = batch_of(demo)
    wrong = {e: (label + 1) % 3 for e, label in zip(rows.examples, rows.labels, strict=True)}
    options = {"distil__pairs": 0, "distil__epochs": 60, "distil__learning_rate": 1e-2}
    stack, asked = taught(
        tiny, rows, lambda examples: torch.eye(3)[[wrong[e] for e in examples]], **options
    )
    assert stack.predict(rows) == [*wrong.values()]
    assert asked == [*rows.examples]  # each once, in all the epochs


def test_the_scale_of_a_teachers_scores_does_not_matter(tiny, demo):
    def scores(examples):
        return torch.tensor([[e.head.start, e.tail.start, 2.5] for e in examples])

    rows = batch_of(demo)
    plain, _ = taught(tiny, rows, scores)
    scaled, _ = taught(tiny, rows, lambda examples: 64 * scores(examples) - 8)
    torch.testing.assert_close(plain.scores(rows), scaled.scores(rows))


@pytest.mark.parametrize(("pairs", "count"), [(0, 1), (2, 3), (99, 6)])
def test_further_pairs_come_from_a_sentences_own_names(tiny, demo, pairs, count):
    example = Example.from_text("Ada left Telmar for New Delhi today.", "Ada", "Telmar")
    rows = batch_of(demo)
    rows = Subset(rows.relations, (example,), (0,))
    _, asked = taught(tiny, rows, lambda each: torch.ones(len(each), 3), distil__pairs=pairs)
    assert asked[0] == example and len({*asked}) == count
    names = {e.text(span) for e in asked for span in (e.head, e.tail)}
    assert names <= {"Ada", "Telmar", "New Delhi"} and all(e.head != e.tail for e in asked)

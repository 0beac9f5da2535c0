"""The rows of the harder tests, which use a cell's trained model again. See docs/protocol.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal, get_args

from zsre_bench.data.datasets import Dataset
from zsre_bench.data.examples import Subset
from zsre_bench.data.splits import Split
from zsre_bench.data.tasks import Task, make_task, subset_of
from zsre_bench.errors import unknown
from zsre_bench.hashing import digest, shuffled

TrackName = Literal["generalized", "rejection", "transfer"]
TRACKS: tuple[TrackName, ...] = get_args(TrackName)

_SEEN_ROWS = 50  # of each seen relation, but at most a fifth of its rows
_NO_ROWS = Subset((), (), ())


@dataclass(frozen=True)
class Track:
    """`rows` are those that the task lacks. With an `obstacle`, the track cannot be taken."""

    name: TrackName
    hash: str = digest()
    rows: Subset = _NO_ROWS
    obstacle: str = ""


Assignment = tuple[Task, list[Track]]


def track_names(names: Iterable[str]) -> list[TrackName]:
    for name in (wanted := set(names)) - set(TRACKS):
        raise unknown("track", name, TRACKS)
    return [name for name in TRACKS if name in wanted]


def assign(
    names: Sequence[TrackName],
    dataset: Dataset,
    target: Dataset | None,
    split: Split,
    train_cap: int | None,
    test_cap: int | None,
) -> list[Assignment]:
    """A split's task with the named tracks, and a second task if one needs rows held back."""
    task = make_task(dataset, split, train_cap, test_cap)
    own: list[Track] = []
    assignments = [(task, own)]
    if "generalized" in names:
        trained, track = _generalized(dataset, task, train_cap)
        if trained.held_back:
            assignments.append((trained, [track]))
        else:
            own.append(track)
    if "rejection" in names:
        own.append(Track("rejection", obstacle="" if task.dev else "there are no dev relations"))
    if "transfer" in names:
        own.append(_transfer(target, test_cap))
    return assignments


def kept_for_rejection(names: Sequence[str], split: Split) -> list[int]:
    """The positions of the relations that stay candidates when a seeded third leaves."""
    leaving = shuffled(names, "rejection", split.kind, split.number)[: round(len(names) / 3)]
    return [position for position, name in enumerate(names) if name not in leaving]


def _generalized(dataset: Dataset, task: Task, train_cap: int | None) -> tuple[Task, Track]:
    """Rows of the seen relations, and a task that does not train on them.

    That is the same task if the cap leaves enough rows over, and else one that holds some back.
    """
    trained, tested = dict(dataset.rows), dict(dataset.rows)
    for name in task.split.seen:
        rows = dataset.rows[name]
        count = min(_SEEN_ROWS, ceil(len(rows) / 5), len(rows) - 1)
        start = min(train_cap or len(rows), len(rows) - count)
        trained[name], tested[name] = rows[:start], rows[start : start + count]
    train, train_hash = subset_of(replace(dataset, rows=trained), task.split, task.split.seen)
    seen, seen_hash = subset_of(replace(dataset, rows=tested), task.split, task.split.seen)
    if not seen:
        return task, Track("generalized", obstacle="no seen relation has a row to spare")
    if held_back := len(task.train) - len(train):
        task = replace(task, train=train, hash=digest(task.hash, train_hash), held_back=held_back)
    return task, Track("generalized", seen_hash, seen)


def _transfer(target: Dataset | None, test_cap: int | None) -> Track:
    if target is None:
        return Track("transfer", obstacle="the dataset has no transfer set")
    everything = Split("seeded", 0, seen=(), dev=(), test=tuple(target.relations))
    task = make_task(target, everything, test_cap=test_cap)
    return Track("transfer", task.hash, task.test)

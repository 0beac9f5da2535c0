"""Laying inputs out so that almost no arithmetic is spent on padding.

Inputs are sorted by length and cut into *groups*, each padded to its longest member. The groups
of one *pass* through the model lie end to end in a flat array.

A CUDA graph serves one shape, so for those, inputs share rows of one length: see `shelve`.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

import numpy as np
from torch import Tensor

from zsre_bench.engine.template import FLAG, Integers
from zsre_bench.engine.tokenizing import Tokens, runs, starts_of

_SHORTEST_SHELF = 128
_SHELVED_MULTIPLE = 1024


@dataclass(frozen=True)
class Limits:
    """`padding`: tokens that a group may waste, which is about what one more group would cost.
    `spread`: how many times as long as its shortest input a group may be.
    `tokens`: the size of a pass. So that few shapes occur, passes are filled up to a `multiple`,
    and a group's length and its number of rows to one of `step`.
    """

    padding: int
    tokens: int
    multiple: int
    spread: float = inf
    step: int = 1

    def fill(self, places: Integers) -> Integers:
        """The places to read, repeated up to one of few counts."""
        return np.resize(places, round_up(len(places), self.multiple // 4))


@dataclass(frozen=True)
class Group:
    rows: Integers
    length: int
    padded: bool
    #: Whether a row holds several inputs, one after another.
    shared: bool = False

    @property
    def size(self) -> int:
        return len(self.rows) * self.length


@dataclass(frozen=True)
class Pass:
    """`grid` is [4, tokens]: token id, place in its input, 1 in a second segment, 1 if real."""

    groups: list[Group]
    grid: Integers


def lay_out(tokens: Tokens, limits: Limits, max_length: int) -> tuple[list[Pass], Integers]:
    """The passes, and where each token lies when they are put end to end."""
    passes, offset = [], 0
    placed = np.empty_like(tokens.lengths)
    for groups in _plan(tokens.lengths, limits, max_length):
        rows = np.concatenate([group.rows for group in groups])
        widths = np.repeat([g.length for g in groups], [len(g.rows) for g in groups])
        starts = starts_of(widths)
        grid = _grid(tokens, rows, starts, round_up(int(widths.sum()), limits.multiple))
        passes.append(Pass(groups, grid))
        placed[rows] = offset + starts
        offset += grid.shape[1]
    return passes, runs(placed, tokens.lengths)


def shelve(tokens: Tokens) -> tuple[list[Pass], Integers]:
    """As `lay_out`, in one pass. A row takes the longest inputs left, then short ones that fit."""
    lengths = tokens.lengths.tolist()
    length = max(_SHORTEST_SHELF, 1 << (max(lengths) - 1).bit_length())
    waiting = deque(np.argsort(tokens.lengths, stable=True).tolist())
    starts, end = np.empty_like(tokens.lengths), 0
    while waiting:
        place, end = end, end + length
        for take, next_one in ((waiting.pop, -1), (waiting.popleft, 0)):
            while waiting and place + lengths[waiting[next_one]] <= end:
                starts[number := take()] = place
                place += lengths[number]
    grid = _grid(tokens, np.arange(len(lengths)), starts, round_up(end, _SHELVED_MULTIPLE))
    group = Group(np.arange(grid.shape[1] // length), length, padded=True, shared=True)
    return [Pass([group], grid)], runs(starts, tokens.lengths)


def split(tokens: Tensor, groups: list[Group]) -> tuple[Tensor, ...]:
    """A pass's part for each group, and last its filler, which may be empty."""
    sizes = [group.size for group in groups]
    return tuple(tokens.split_with_sizes([*sizes, len(tokens) - sum(sizes)]))


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def _grid(tokens: Tokens, inputs: Integers, starts: Integers, size: int) -> Integers:
    lengths = tokens.lengths[inputs]
    places = runs(np.zeros_like(lengths), lengths)
    source, target = (places + np.repeat(each, lengths) for each in (tokens.starts[inputs], starts))
    second = tokens.flags[source] & FLAG["second"] > 0
    grid = np.zeros((4, size), np.int64)
    grid[:, target] = [tokens.ids[source], places, second, np.ones_like(places)]
    return grid


def _plan(lengths: Integers, limits: Limits, max_length: int) -> Iterator[list[Group]]:
    order = np.argsort(-lengths, stable=True)
    groups: list[Group] = []

    def close(start: int, end: int) -> None:
        rows = np.resize(order[start:end], round_up(end - start, limits.step))
        groups.append(Group(rows, length, wasted > 0))

    start = length = longest = wasted = used = 0
    for place, own in enumerate(lengths[order].tolist()):
        full = used + length > limits.tokens
        if place and (
            full or wasted + length - own > limits.padding or longest > own * limits.spread
        ):
            close(start, place)
            start = place
            if full:
                yield groups
                groups, used = [], 0
        if place == start:
            length, longest, wasted = min(round_up(own, limits.step), max_length), own, 0
        wasted += length - own
        used += length
    close(start, len(order))
    yield groups

"""Laying inputs out so that almost no arithmetic is spent on padding.

Inputs are sorted by length and cut into *groups*, each padded to its longest member. The groups
of one *pass* through the model lie end to end in a flat array.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zsre_bench.engine.tokenizing import Tokens

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Limits:
    """`padding`: tokens that a group may waste, which is about what one more group would cost.
    `tokens`: the size of a pass. `multiple`: passes are filled up to it, so few shapes occur.
    """

    padding: int
    tokens: int
    multiple: int

    def fill(self, places: Integers) -> Integers:
        """The places to read, repeated up to one of few counts."""
        return np.resize(places, round_up(len(places), self.multiple // 4))


@dataclass(frozen=True)
class Group:
    rows: list[int]
    length: int
    padded: bool

    @property
    def size(self) -> int:
        return len(self.rows) * self.length


@dataclass(frozen=True)
class Pass:
    """`grid` is [4, tokens]: token id, place in its input, 1 in a second segment, 1 if real."""

    groups: list[Group]
    grid: Integers


def lay_out(inputs: Sequence[Tokens], limits: Limits) -> tuple[list[Pass], Integers]:
    """The passes, and where each input starts when they are put end to end."""
    passes, starts, offset = [], np.zeros(len(inputs), np.int64), 0
    for groups in _plan([len(tokens.ids) for tokens in inputs], limits):
        size = round_up(sum(group.size for group in groups), limits.multiple)
        grid, start = np.zeros((4, size), np.int64), 0
        for group in groups:
            for row in group.rows:
                tokens = inputs[row]
                end = start + len(tokens.ids)
                grid[0, start:end] = tokens.ids
                grid[1, start:end] = np.arange(len(tokens.ids))
                grid[2, start + tokens.first_length : end] = 1
                grid[3, start:end] = 1
                starts[row] = offset + start
                start += group.length
        passes.append(Pass(groups, grid))
        offset += size
    return passes, starts


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def _plan(lengths: Sequence[int], limits: Limits) -> Iterator[list[Group]]:
    groups: list[Group] = []
    rows: list[int] = []
    length = wasted = used = 0
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        full = used + length > limits.tokens
        if rows and (full or wasted + length - lengths[row] > limits.padding):
            groups.append(Group(rows, length, wasted > 0))
            rows = []
            if full:
                yield groups
                groups, used = [], 0
        if not rows:
            length, wasted = lengths[row], 0
        rows.append(row)
        wasted += length - lengths[row]
        used += length
    if rows:
        yield [*groups, Group(rows, length, wasted > 0)]

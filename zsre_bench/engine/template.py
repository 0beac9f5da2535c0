"""How a plugin says what to encode, and which positions it can read back.

A whole batch is filled in at once, in arrays, since a GPU would wait for a loop over its rows.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum
from itertools import chain
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from zsre_bench.data.examples import Example
from zsre_bench.errors import UserError, unknown

type Integers = NDArray[np.int64]
Position = Literal["cls", "masks", "head", "tail", "head_marker", "tail_marker", "sentence", "all"]

#: A bit for each position, and one for the second segment. A token has those of its piece.
FLAG = {name: 1 << bit for bit, name in enumerate([*get_args(Position), "second"])}

_SLOT = re.compile(r"(\[MASK\]|\[SEP\]|\{\w+\})")


class Slot(Enum):
    """A model's special tokens. No text is ever one of these."""

    OPENING, SEPARATOR, MASK, CLOSING = range(4)


class Keep(IntEnum):
    """The part of a piece that survives if its input is too long for the model."""

    ALL, START, END, ENDS = range(4)


class Pieces:
    """A batch of inputs. Each is a row of pieces, and a piece is a run of `texts`, maybe empty."""

    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.texts: list[str | Slot] = []
        self._columns: list[tuple[ArrayLike, ...]] = []
        self._segment = 0

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Pieces":
        pieces = cls(len(texts))
        pieces.add_fixed(Slot.OPENING, FLAG["cls"])
        pieces.add_each(texts)
        pieces.add_fixed(Slot.CLOSING)
        return pieces

    def store(self, texts: Iterable[str | Slot]) -> int:
        """Keep texts for pieces to refer to, and give the place of the first."""
        first = len(self.texts)
        self.texts += texts
        return first

    def add(self, start: ArrayLike, count: ArrayLike, flags: ArrayLike, keep: ArrayLike) -> None:
        """Give every input one more piece. Each argument is one for all, or one for each."""
        self._columns.append((start, count, np.bitwise_or(flags, self._segment), keep))

    def add_fixed(self, text: str | Slot, flags: int = 0) -> None:
        self.add(self.store([text]), 1, flags, Keep.ALL)
        if text is Slot.SEPARATOR:
            self._segment = FLAG["second"]

    def add_each(self, texts: Sequence[str]) -> None:
        self.add(self.store(texts) + np.arange(self.inputs), 1, 0, Keep.START)

    def table(self) -> Integers:
        """[4, inputs, pieces]: each piece's first text, count of texts, flags and `Keep`."""
        table = np.empty((4, self.inputs, len(self._columns)), np.int64)
        for number, column in enumerate(self._columns):
            for row, values in zip(table, column, strict=True):
                row[:, number] = values
        table[2] |= FLAG["all"]
        return table

    def text(self, number: int) -> str:
        starts, counts = self.table()[:2, number]
        runs = (self.texts[a : a + n] for a, n in zip(starts, counts, strict=True))
        return " ".join(text for text in chain(*runs) if isinstance(text, str))


@dataclass(frozen=True)
class Template:
    """An encoder's input, written as in the papers.

    `text` may hold `{sentence}`, `{head}`, `{tail}`, fields of the caller's such as
    `{description}`, any number of `[MASK]`, and one `[SEP]` that starts a second segment.
    `head` and `tail` say how each entity is marked inside the sentence, as in `# {} #`.
    """

    text: str = "{sentence}"
    head: str = "{}"
    tail: str = "{}"

    def __post_init__(self) -> None:
        if self.text.count("{sentence}") != 1 or self.text.count("[SEP]") > 1:
            raise UserError(f"A template has one {{sentence}} and at most one [SEP]: {self.text}")
        for marking in (self.head, self.tail):
            if marking.count("{}") != 1:
                raise UserError(f"An entity's marking has one {{}}, as in '# {{}} #': {marking}")

    @property
    def masks(self) -> int:
        return self.text.count("[MASK]")

    def fill(
        self, examples: Sequence[Example], fields: Sequence[Mapping[str, str]] | None = None
    ) -> Pieces:
        if fields and len(fields) != len(examples):
            raise UserError(f"There are {len(examples)} examples, but fields for {len(fields)}.")
        pieces = Pieces(len(examples))
        pieces.store(chain.from_iterable(example.words for example in examples))
        numbers = chain.from_iterable((0, *e.head, *e.tail, len(e.words)) for e in examples)
        bounds = np.fromiter(numbers, np.int64).reshape(-1, 6)
        bounds += (bounds[:, 5].cumsum() - bounds[:, 5])[:, None]
        entities = {"head": bounds[:, 1:3].T, "tail": bounds[:, 3:5].T}

        pieces.add_fixed(Slot.OPENING, FLAG["cls"])
        for part in filter(None, map(str.strip, _SLOT.split(self.text))):
            name = part[1:-1]
            if not _SLOT.fullmatch(part):
                pieces.add_fixed(part)
            elif part == "[MASK]":
                pieces.add_fixed(Slot.MASK, FLAG["masks"])
            elif part == "[SEP]":
                pieces.add_fixed(Slot.SEPARATOR)
            elif name == "sentence":
                self._add_marked_sentence(pieces, bounds)
            elif fields and all(name in each for each in fields):
                pieces.add_each([each[name] for each in fields])
            elif name in entities:
                start, end = entities[name]
                pieces.add(start, end - start, 0, Keep.START)
            else:
                given = set.intersection(*map(set, fields or [{}]))
                raise unknown("template field", name, ["sentence", *entities, *given])
        pieces.add_fixed(Slot.CLOSING)
        return pieces

    def _add_marked_sentence(self, pieces: Pieces, bounds: Integers) -> None:
        """Five stretches of words with a marker between each two, so entities may also overlap.

        `bounds` is [inputs, 6]: the sentence's start, the head's span, the tail's, and the end.
        """
        first, head_start, head_end, tail_start, tail_end, last = bounds.T
        markers = [text.strip() for each in (self.head, self.tail) for text in each.split("{}")]
        stored, counts = pieces.store(markers), np.array([bool(text) for text in markers])
        flags = np.array([FLAG["head_marker"], 0, FLAG["tail_marker"], 0]) | FLAG["sentence"]

        # At one place, markers close before any opens, and the outer entity's go outside.
        inner = (head_start > tail_start) | ((head_start == tail_start) & (head_end < tail_end))
        ties = np.where(inner[:, None], [3, 0, 2, 1], [2, 1, 3, 0])
        order = (4 * bounds[:, 1:5] + ties).argsort(1)
        cuts = np.sort(bounds, 1)
        for stretch in range(5):
            start, end = cuts[:, stretch], cuts[:, stretch + 1]
            inside = FLAG["head"] * ((head_start <= start) & (start < head_end))
            inside |= FLAG["tail"] * ((tail_start <= start) & (start < tail_end))
            near_entities = np.where(start == first, Keep.END, Keep.ENDS)
            keep = np.where((inside > 0) | (end == last), Keep.START, near_entities)
            pieces.add(start, end - start, inside | FLAG["sentence"], keep)
            if stretch < 4:
                marker = order[:, stretch]
                pieces.add(stored + marker, counts[marker], flags[marker], Keep.ALL)

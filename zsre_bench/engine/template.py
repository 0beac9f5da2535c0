"""How a plugin says what to encode, and which positions it can read back."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from zsre_bench.data.examples import Example
from zsre_bench.errors import UserError, unknown

Position: TypeAlias = Literal[
    "cls", "masks", "head", "tail", "head_marker", "tail_marker", "sentence", "all"
]

_SLOT = re.compile(r"(\[MASK\]|\[SEP\]|\{\w+\})")


class Piece(NamedTuple):
    """Text that is tokenised on its own, so that no text can move a marker or become a slot.

    `keep` says which part survives if the input is too long for the model.
    """

    text: str
    positions: tuple[Position, ...] = ()
    keep: Literal["all", "start", "end", "ends"] = "all"
    is_slot: bool = False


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
    ) -> list[list[Piece]]:
        values = fields or [{}] * len(examples)
        return [self._pieces(*pair) for pair in zip(examples, values, strict=True)]

    def _pieces(self, example: Example, fields: Mapping[str, str]) -> list[Piece]:
        values = {"head": example.text(example.head), "tail": example.text(example.tail), **fields}
        pieces: list[Piece] = []
        for part in self._parts:
            if isinstance(part, Piece):
                pieces.append(part)
            elif part == "sentence":
                pieces += self._marked_sentence(example)
            elif part in values:
                pieces.append(Piece(values[part], keep="start"))
            else:
                raise unknown("template field", part, ["sentence", *values])
        return pieces

    @cached_property
    def _parts(self) -> list[Piece | str]:
        """Fixed pieces, and the names of the fields between them."""
        parts: list[Piece | str] = []
        for text in filter(None, map(str.strip, _SLOT.split(self.text))):
            if not _SLOT.fullmatch(text):
                parts.append(Piece(text))
            elif text.startswith("{"):
                parts.append(text[1:-1])
            else:
                parts.append(Piece(text, ("masks",) if text == "[MASK]" else (), is_slot=True))
        return parts

    def _marked_sentence(self, example: Example) -> Iterator[Piece]:
        """Cut at every entity boundary, which also serves nested and overlapping entities."""
        entities = [
            _Entity(*example.head, "head", "head_marker", *self.head.split("{}")),
            _Entity(*example.tail, "tail", "tail_marker", *self.tail.split("{}")),
        ]
        entities.sort(key=lambda entity: (entity.start, -entity.end))
        length = len(example.words)
        for start, end in pairwise(sorted({0, length, *example.head, *example.tail})):
            for entity in entities:
                if entity.start == start and entity.opening:
                    yield Piece(entity.opening.strip(), ("sentence", entity.marker))
            inside = [entity.name for entity in entities if entity.start <= start < entity.end]
            text = " ".join(example.words[start:end])
            if inside or end == length:
                yield Piece(text, ("sentence", *inside), "start")
            else:
                yield Piece(text, ("sentence",), "ends" if start else "end")
            for entity in reversed(entities):
                if entity.end == end and entity.closing:
                    yield Piece(entity.closing.strip(), ("sentence",))


class _Entity(NamedTuple):
    start: int
    end: int
    name: Position
    marker: Position
    opening: str
    closing: str

"""The types that every reader produces and every method consumes."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from zsre_bench.data.mentions import (
    CUT_WORDS,
    Characters,
    cut_into_words,
    cuts_a_word,
    is_blank,
    locate,
    locate_pair,
)
from zsre_bench.hashing import digest


class Span(NamedTuple):
    """Word positions; `end` is excluded."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Example:
    """A sentence and two entities. It has no label, so a method cannot read one from it.

    An entity's type is as the data or the tagger spells it, and None where it is not known.
    """

    words: tuple[str, ...]
    head: Span
    tail: Span
    head_type: str | None = None
    tail_type: str | None = None

    def __post_init__(self) -> None:
        for name, (start, end) in (("head", self.head), ("tail", self.tail)):
            if not 0 <= start < end <= len(self.words):
                raise ValueError(
                    f"the {name} span [{start}, {end}] does not fit {len(self.words)} words "
                    "(positions count words, not characters, and exclude the end)"
                )
            if is_blank(text := " ".join(self.words[start:end])):
                raise ValueError(f"the {name} {text!r} has no visible character")

    @classmethod
    def from_text(
        cls, text: str, head: str | Characters, tail: str | Characters, *, apart: bool = True
    ) -> "Example":
        """Each entity is its string, or (start, end) in characters.

        A string stands for its first mention or, with `apart`, its first outside the other entity.
        """
        spans = locate_pair(text, head, tail) if apart else (locate(text, head), locate(text, tail))
        if cuts_a_word(text, head, tail):
            logging.getLogger(__name__).warning("An example has %s", CUT_WORDS)
        return at_characters(text, *spans)

    def text(self, span: Span | None = None) -> str:
        """The words of a span, or of the whole sentence, joined by spaces."""
        return " ".join(self.words if span is None else self.words[span.start : span.end])

    @property
    def types(self) -> tuple[str | None, str | None]:
        return self.head_type, self.tail_type

    def with_types(self, head: str | None, tail: str | None) -> "Example":
        if (head, tail) == self.types:
            return self
        return Example(self.words, self.head, self.tail, head, tail)

    def without_types(self) -> "Example":
        return self.with_types(None, None)

    def other_names(self) -> list[Span]:
        """Runs of capitalised words that share none with either entity."""
        words = self.words
        taken = {word for start, end in (self.head, self.tail) for word in words[start:end]}
        runs = groupby(range(1, len(words)), key=lambda place: words[place][:1].isupper())
        names = [list(run) for is_name, run in runs if is_name]
        return [Span(n[0], n[-1] + 1) for n in names if taken.isdisjoint(words[n[0] : n[-1] + 1])]

    def swapped(self) -> "Example":
        return Example(self.words, self.tail, self.head, self.tail_type, self.head_type)


def types_hash(examples: Iterable[Example]) -> str | None:
    """Types are hashed apart from their rows, since few methods read them. None if none has any."""
    types = [example.types for example in examples]
    return digest(types) if any(map(any, types)) else None


def at_characters(text: str, head: Characters, tail: Characters) -> Example:
    if any(is_blank(text[start:end]) for start, end in (head, tail)):
        raise ValueError("an entity has no visible character")
    words, spans = cut_into_words(text, head, tail)
    return Example(tuple(words), Span(*spans[0]), Span(*spans[1]))


@dataclass(frozen=True, slots=True)
class EntityTypes:
    """What RE-Matching's authors wrote for each relation: type words, and an edited description."""

    head: tuple[str, ...]
    tail: tuple[str, ...]
    description: str


@dataclass(frozen=True, slots=True)
class Relation:
    """All that a method may know about a relation.

    `template` states a triple, as in "{head} works for {tail}". `head_types` and `tail_types` are
    the entity types that it allows; none allows all. A `symmetric` one holds both ways.
    Only a candidate has `examples`, which no training sees.
    """

    id: str
    label: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    entity_types: EntityTypes | None = None
    template: str = ""
    head_types: tuple[str, ...] = ()
    tail_types: tuple[str, ...] = ()
    symmetric: bool = False
    examples: tuple[Example, ...] = ()

    def __post_init__(self) -> None:
        if self.template and not ("{head}" in self.template and "{tail}" in self.template):
            raise ValueError(f"the template {self.template!r} needs both {{head}} and {{tail}}")

    @property
    def definition(self) -> str:
        """The edited description where there is one, else label and description as a sentence."""
        if self.entity_types:
            return self.entity_types.description
        return f"{self.label} is {self.description}" if self.description else self.label

    def without_entity_types(self) -> "Relation":
        return replace(self, entity_types=None, head_types=(), tail_types=())

    def without_example_types(self) -> "Relation":
        return replace(self, examples=tuple(e.without_types() for e in self.examples))


@dataclass(frozen=True, slots=True)
class Row:
    """An example with its relation's id, and a hash of both."""

    example: Example
    relation: str
    hash: str

    @classmethod
    def of(cls, example: Example, relation: str) -> "Row":
        return cls(example, relation, digest(example.words, example.head, example.tail, relation))


@dataclass(frozen=True)
class Subset:
    """Labelled examples: `labels[i]` is the position in `relations` of `examples[i]`'s relation."""

    relations: tuple[Relation, ...]
    examples: tuple[Example, ...]
    labels: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.examples)

    def take(self, indices: Sequence[int]) -> "Subset":
        """Those examples, with only the relations that occur among them."""
        present = sorted({self.labels[index] for index in indices})
        position = {label: new for new, label in enumerate(present)}
        return Subset(
            relations=tuple(self.relations[label] for label in present),
            examples=tuple(self.examples[index] for index in indices),
            labels=tuple(position[self.labels[index]] for index in indices),
        )

    def places_by_relation(self) -> list[list[int]]:
        places: list[list[int]] = [[] for _ in self.relations]
        for place, label in enumerate(self.labels):
            places[label].append(place)
        return places

    def capped(self, rows: int | None) -> "Subset":
        """The first so many examples of each relation."""
        return self.take(sorted(n for own in self.places_by_relation() for n in own[:rows]))

    def without_entity_types(self) -> "Subset":
        return replace(self, relations=tuple(r.without_entity_types() for r in self.relations))

    def without_example_types(self) -> "Subset":
        relations = tuple(relation.without_example_types() for relation in self.relations)
        examples = tuple(example.without_types() for example in self.examples)
        return replace(self, relations=relations, examples=examples)

    def __add__(self, other: "Subset") -> "Subset":
        """Both, where they share no relation."""
        labels = tuple(label + len(self.relations) for label in other.labels)
        return Subset(
            self.relations + other.relations, self.examples + other.examples, self.labels + labels
        )

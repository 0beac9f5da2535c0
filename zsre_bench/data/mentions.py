"""Finding entities in running text, and cutting the text into words around them."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, pairwise

from zsre_bench.data.files import MAX_CHARACTERS

Characters = tuple[int, int]

CUT_WORDS = "a span that cuts a word. Spans count characters and exclude the end."
_SPACE = re.compile(r"\s+")
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")  # besides the wide ones


def locate(text: str, entity: str | Characters) -> Characters:
    """An entity's characters: as given, or those of its first mention as whole words."""
    return next(_mentions(text, entity))


def locate_pair(
    text: str, head: str | Characters, tail: str | Characters
) -> tuple[Characters, Characters]:
    """As `locate`, but a mention outside the other entity wins, where there is one.

    In "Mexico City is the capital of Mexico", the entity "Mexico" is the last word.
    """
    spans = locate(text, head), locate(text, tail)
    names = [text[start:end] for start, end in spans]
    if not (_overlap(*spans) or names[0] in names[1] or names[1] in names[0]):
        return spans
    if len(names[0]) >= len(names[1]):
        return _apart(text, head, tail, is_same=names[0] == names[1]) or spans
    return (pair[1], pair[0]) if (pair := _apart(text, tail, head, is_same=False)) else spans


def check_text(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the text is longer than {MAX_CHARACTERS:,} characters")
    text.encode()  # JSON can spell half of a surrogate pair, which no tokeniser takes


def check_named(text: str, span: Characters, name: object, role: str = "entity") -> None:
    """Where a file gives both an entity's place and its name, they must agree."""
    if name and not is_spelt(name, held := text[span[0] : span[1]]):
        raise ValueError(
            f"the {role} is named {name!r}, but the characters {span[0]} to {span[1]} are "
            f"{held[:80]!r}. They count from 0 and exclude the end"
        )


def is_spelt(name: object, text: str) -> bool:
    """But for letter case and spaces. A name may be a list of words."""
    said = "".join(map(str, name)) if isinstance(name, list) else str(name)
    return said == text or "".join(said.casefold().split()) == "".join(text.casefold().split())


def cuts_a_word(text: str, *entities: str | Characters) -> bool:
    return any(inside_word(text, n) for e in entities if not isinstance(e, str) for n in e)


def cut_into_words(text: str, *entities: Characters) -> tuple[list[str], list[tuple[int, int]]]:
    """Cut at whitespace and at each entity's ends, and give each entity's word positions."""
    words: list[str] = []
    position = {0: 0}
    for start, end in pairwise(sorted({0, len(text), *(n for e in entities for n in e)})):
        words += text[start:end].split()
        position[end] = len(words)
    return words, [(position[start], position[end]) for start, end in entities]


def is_blank(text: str) -> bool:
    """Whether a tokeniser would find nothing: only spaces, invisible characters and accents."""
    return all(unicodedata.category(c)[0] in "ZCM" or c == "\ufffd" for c in text)


def inside_word(text: str, place: int) -> bool:
    if not 0 < place < len(text):
        return False
    return _needs_spaces(text[place - 1]) and _needs_spaces(text[place])


def _mentions(text: str, entity: str | Characters) -> Iterator[Characters]:
    """At least one, or an error."""
    if not isinstance(entity, str):
        start, end = entity
        if not 0 <= start < end <= len(text):
            raise ValueError(f"the characters {start} to {end} do not fit a text of {len(text)}")
        yield start, end
        return
    if not entity.split():
        raise ValueError("an entity is empty")
    for form in (entity, *(unicodedata.normalize(name, entity) for name in ("NFC", "NFD"))):
        spans = _occurrences(text, form.split())
        whole = (s for s in spans if not (inside_word(text, s[0]) or inside_word(text, s[1])))
        if first := next(whole, None):
            yield from chain([first], whole)
            return
    raise ValueError(
        f"the entity {entity[:80]!r} does not occur in the text as whole words (letter case counts)"
    )


def _apart(
    text: str, longer: str | Characters, shorter: str | Characters, *, is_same: bool
) -> tuple[Characters, Characters] | None:
    """The first two mentions that lie apart, if possible with the shorter in no longer one."""
    outer, covered = list(_mentions(text, longer)), bytearray(len(text))
    for start, end in () if is_same else outer:
        covered[start:end] = b"\1" * (end - start)
    inner = sorted(_mentions(text, shorter), key=lambda span: covered.find(1, *span) >= 0)
    return next(((a, b) for a in outer for b in inner if not _overlap(a, b)), None)


def _occurrences(text: str, words: list[str]) -> Iterator[Characters]:
    """With any white space between the words. A pattern would take longer just to compile."""
    start = text.find(words[0])
    while start >= 0:
        end = start + len(words[0])
        for word in words[1:]:
            gap = _SPACE.match(text, end)
            if not (gap and text.startswith(word, gap.end())):
                break
            end = gap.end() + len(word)
        else:
            yield start, end
        start = text.find(words[0], start + 1)


def _overlap(first: Characters, second: Characters) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _needs_spaces(character: str) -> bool:
    """Chinese, Japanese and Thai words touch their neighbours, so any boundary will do."""
    return (
        unicodedata.category(character)[0] in "LNM"
        and unicodedata.east_asian_width(character) not in "WF"
        and not unicodedata.name(character, "").startswith((*_UNSPACED_SCRIPTS, "VARIATION"))
    )

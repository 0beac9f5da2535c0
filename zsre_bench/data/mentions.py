"""Finding entities in running text, and cutting the text into words around them."""

import re
import unicodedata
from itertools import pairwise

Characters = tuple[int, int]

_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")  # besides the wide ones


def locate(text: str, entity: str | Characters) -> Characters:
    """An entity's characters: as given, or those of its first mention as whole words."""
    if not isinstance(entity, str):
        start, end = entity
        if not 0 <= start < end <= len(text):
            raise ValueError(f"the characters {start} to {end} do not fit a text of {len(text)}")
        return start, end
    if not entity.split():
        raise ValueError("an entity is empty")
    for form in (entity, *(unicodedata.normalize(name, entity) for name in ("NFC", "NFD"))):
        pattern = re.compile(r"\s+".join(map(re.escape, form.split())))
        match = pattern.search(text)
        while match:
            if not (inside_word(text, match.start()) or inside_word(text, match.end())):
                return match.span()
            match = pattern.search(text, match.start() + 1)
    raise ValueError(
        f"the entity {entity[:80]!r} does not occur in the text as whole words (letter case counts)"
    )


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


def _needs_spaces(character: str) -> bool:
    """Chinese, Japanese and Thai words touch their neighbours, so any boundary will do."""
    return (
        unicodedata.category(character)[0] in "LNM"
        and unicodedata.east_asian_width(character) not in "WF"
        and not unicodedata.name(character, "").startswith((*_UNSPACED_SCRIPTS, "VARIATION"))
    )

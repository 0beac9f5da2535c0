"""The class for pairs with no relation. It has no meaning to match, so it is no candidate."""

import logging
import re
from collections.abc import Collection

from zsre_bench.errors import unknown

_USUAL = re.compile(
    r"(no|not|non)[ _-]?(rel|relation|relationship|related)|unrelated|none|n/?a|others?|p0", re.I
)
_log = logging.getLogger(__name__)


def is_none(name: str, chosen: str | None) -> bool:
    """`chosen` is the user's name for the class, or empty for none. Unset, usual names count."""
    return bool(_USUAL.fullmatch(name)) if chosen is None else name == chosen


def report_none(place: str, names: Collection[str], chosen: str | None) -> None:
    """Refuse a `chosen` that is not among the names, and tell of those that look like one."""
    if chosen and chosen not in names:
        raise unknown(f"class for --none in {place}:", chosen, names)
    for name in filter(_USUAL.fullmatch, names):
        if chosen is None:
            note = (
                "%s: '%s' looks like the class for no relation, so it is no candidate. "
                "Confirm that with --none %s, or keep it with --none ''."
            )
            _log.warning(note, place, name, name if " " not in name else f"'{name}'")
        elif chosen and name != chosen:
            _log.warning("%s: '%s' looks like a class for no relation, but is kept.", place, name)

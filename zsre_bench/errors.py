"""The one exception that carries a user's mistake to the command line."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input. The message names the cause and the way on, so it needs no traceback."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> UserError:
    """The error for a name that is not among the valid ones."""
    choices = sorted(valid)
    close = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return UserError(f"Unknown {kind} '{name}'.{hint} Valid: {', '.join(choices) or 'none'}.")


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]

"""Printing. Users' text is never read as markup."""

import io
import logging
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def complain(message: str) -> None:
    err.print(message, style="red")


def waiting(message: str) -> AbstractContextManager[object]:
    """A spinner that leaves no trace, for a step that may have to download."""
    return err.status(message) if err.is_terminal else nullcontext()


def data_output() -> TextIO:
    """Standard output for a file format: UTF-8 in any locale, with line ends left alone."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            encoding="utf-8", errors="backslashreplace", newline="", line_buffering=True
        )
    return sys.stdout


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*row)
    out.print(f"\n{title}", style="bold")
    # A pipe has no width to fit, and a folded name could not be searched for.
    console = out if out.is_terminal else Console(markup=False, emoji=False, width=1000)
    console.print(table)


class WarningHandler(logging.Handler):
    """Prints each distinct warning once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._printed:
            self._printed.add(message)
            err.print(message, style="yellow")

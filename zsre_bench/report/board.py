"""Writing the leaderboard's files beside its records, and checking them."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from zsre_bench.atomic import write_text
from zsre_bench.records.store import Store
from zsre_bench.report.pages import render
from zsre_bench.report.plots import Plot
from zsre_bench.report.tables import Table, make_tables

_STAMP = "<!-- Written by `zsre-bench leaderboard`. Edits are lost when it runs again. -->"


def read_tables(stores: Sequence[Store]) -> list[Table]:
    return make_tables(record for store in stores for record in store.records())


def write_board(store: Store, added: Sequence[Store] = ()) -> list[Table]:
    """Copy in the added folders' records, and rebuild the files from this folder's alone.

    The lock stops a slower run from replacing them with older ones.
    """
    store.work.mkdir(parents=True, exist_ok=True)
    with FileLock(store.work / "board.lock"):
        if added:
            store.take_in(record for other in added for record in other.records())
        tables = read_tables([store])
        for path, content in outdated_files(store.root, tables):
            if path.exists() and not _text(path).startswith(_STAMP):
                logging.getLogger(__name__).warning("Left %s alone: it is not ours.", path)
            elif content is None:
                path.unlink()
            else:
                picture = content.svg() if isinstance(content, Plot) else ""
                write_text(path, _opening(content) + picture)
    return tables


def outdated_files(root: Path, tables: Sequence[Table]) -> Iterator[tuple[Path, str | Plot | None]]:
    """Each file that differs from what the tables give, with that content; None if it should go."""
    files = {root / name: content for name, content in render(tables).items()}
    for path, content in files.items():
        text, opening = _text(path), _opening(content)
        if not (text.startswith(opening) if isinstance(content, Plot) else text == opening):
            yield path, content
    for path in sorted([*root.glob("*.md"), *root.glob("plots/*.svg")]):
        if path not in files and _text(path).startswith(_STAMP):
            yield path, None


def _opening(content: str | Plot) -> str:
    """All of a page. Of a plot, what it shows: its bytes vary with matplotlib's version."""
    body = f"<!-- {content.fingerprint} -->" if isinstance(content, Plot) else content
    return f"{_STAMP}\n\n{body}\n"


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""

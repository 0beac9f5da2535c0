"""Writing the leaderboard's files beside its records."""

import logging
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from zsre_bench.atomic import write_text
from zsre_bench.records.store import Store
from zsre_bench.report.pages import render_pages
from zsre_bench.report.rows import Table, make_tables

_STAMP = "<!-- Written by `zsre-bench leaderboard`. Edits are lost when it runs again. -->"


def read_tables(stores: Sequence[Store]) -> list[Table]:
    return make_tables(record for store in stores for record in store.records())


def write_board(store: Store, added: Sequence[Store] = ()) -> list[Table]:
    """Rebuild the pages. The lock stops a slower run from replacing them with older ones."""
    store.work.mkdir(parents=True, exist_ok=True)
    with FileLock(store.work / "board.lock"):
        tables = read_tables([store, *added])
        pages = render_pages(tables)
        for name, text in pages.items():
            path = store.root / name
            if path.exists() and not _is_generated(path):
                logging.getLogger(__name__).warning("Left %s alone: it is not ours.", path)
            else:
                write_text(path, f"{_STAMP}\n\n{text}\n")
        for path in store.root.glob("*.md"):
            if path.name not in pages and _is_generated(path):
                path.unlink()
    return tables


def _is_generated(path: Path) -> bool:
    return path.read_bytes().startswith(_STAMP.encode())

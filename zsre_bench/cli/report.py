"""Commands that read records."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from zsre_bench.cli import console, options
from zsre_bench.errors import UserError

if TYPE_CHECKING:
    from zsre_bench.report.ablations import Ablation
    from zsre_bench.report.rows import Table


def leaderboard(
    out: options.Out = options.RESULTS,
    add: Annotated[list[Path] | None, Option(help="More folders of records to take in.")] = None,
    format: Annotated[Literal["markdown", "json"], Option(help="What to print.")] = "markdown",
) -> None:
    """Rebuild the leaderboards from records."""
    from zsre_bench.records.store import Store
    from zsre_bench.report.board import read_tables, write_board

    added = [Store(folder) for folder in add or ()]
    for store in added or [Store(out)]:
        if not store.root.is_dir():
            raise UserError(f"There is no folder {store.root}. `zsre-bench run` writes records.")
    if format == "json":
        rows = [row.summary for table in read_tables([Store(out), *added]) for row in table.rows]
        print(json.dumps([row.model_dump(mode="json") for row in rows], indent=1))
    else:
        print_tables(write_board(Store(out), added))
        console.out.print(f"\nLeaderboards: {out / 'README.md'}")


def print_tables(tables: Sequence[Table]) -> None:
    from zsre_bench.report import formatting as show
    from zsre_bench.report.pages import heading

    for table in tables:
        console.print_table(
            f"{table.sample.dataset}, {table.sample.suite} suite, {heading(table)}",
            ["Method", "P", "R", "F1", "Inference", "Training"],
            (
                [
                    s.method,
                    show.score(s.precision),
                    show.score(s.recall),
                    show.score(s.f1, s.f1_sd),
                    *show.times(s),
                ]
                for s in (row.summary for row in table.rows)
            ),
        )
    if any(row.summary.shared_device for table in tables for row in table.rows):
        console.out.print("\n† Timed while cells shared a device.")
    if any(table.sample.dataset == "demo" for table in tables):
        console.out.print("\nThe demo data is model-written: these scores are not a benchmark.")


def print_ablation(ablation: Ablation, names: Sequence[str], tables: Sequence[Table]) -> None:
    from zsre_bench.report.pages import ABLATION_HEADERS, ablation_cells, heading

    for table in tables:
        title = f"{ablation.summary}; {table.sample.dataset}, {heading(table)}"
        console.print_table(title, ABLATION_HEADERS, ablation_cells(ablation, names, table))

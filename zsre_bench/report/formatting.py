"""Figures and users' text as table cells."""

import re
from collections.abc import Sequence

from tabulate import tabulate

from zsre_bench.report.comparison import Difference
from zsre_bench.report.rows import FIGURES, Row

MISSING = "–"


def plain(text: str) -> str:
    """Text that markdown shows as it is."""
    special = r"[\\`*|<>\[\]&$~]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, lambda match: "\\" + match[0], " ".join(text.split()))


def row_title(name: str, row: Row) -> str:
    """The name for markdown, marked if one of the row's models is a stand-in."""
    return plain(name) + " ‡" * bool(row.newest.setup.stand_ins)


def markdown_table(headers: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> str:
    """`align` has an l or an r for each column."""
    columns = [{"l": "left", "r": "right"}[letter] for letter in align]
    return tabulate(rows, headers, "pipe", disable_numparse=True, colalign=columns)


def score(mean: float, deviation: float | None = None) -> str:
    return f"{mean:.2f}" if deviation is None else f"{mean:.2f} ± {deviation:.2f}"


def figures(row: Row) -> list[str]:
    names = FIGURES[row.track]
    return ["n/a" if row.obstacle else score(row.mean(n), row.deviation(n)) for n in names]


def difference(gap: Difference) -> str:
    if gap.margin is None:
        return f"{gap.mean:+.2f}"
    return f"{gap.mean:+.2f} [{gap.mean - gap.margin:+.2f}, {gap.mean + gap.margin:+.2f}]"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def latency(sentences_per_second: float) -> str:
    milliseconds = 1000 / sentences_per_second
    return f"{milliseconds:.3g} ms" if milliseconds < 999 else f"{milliseconds / 1000:.1f} s"


def times(row: Row) -> list[str]:
    """Inference and training, marked if they were taken on a shared device."""
    if (costs := row.costs) is None:
        return [MISSING, MISSING]
    mark = " †" * costs.shared_device
    return [latency(costs.sentences_per_second) + mark, duration(costs.training_seconds) + mark]


def millions(count: int | None) -> str:
    return MISSING if count is None else f"{count / 1e6:.0f}M"

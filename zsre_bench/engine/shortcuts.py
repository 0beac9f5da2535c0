"""Testing a fast path that rests on a library's insides, which any upgrade may change."""

import logging
from collections.abc import Callable

import torch
from torch import Tensor

from zsre_bench.errors import UserError, first_line

_TOLERANCE = {torch.bfloat16: 0.02, torch.float16: 0.005}  # a few of their rounding steps


@torch.no_grad()
def agrees(shortcut: str, fast: Callable[[], Tensor], stock: Callable[[], Tensor]) -> bool:
    """Whether `fast` gives what `stock` gives. If not, a warning says that the stock path runs."""
    try:
        expected, found = stock(), fast()
        limit = _TOLERANCE.get(expected.dtype, 1e-3)
        if found.shape == expected.shape and relative_gap(found, expected) <= limit:
            return True
        cause = "its results differ"
    except Exception as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
    note = "Running slower, without %s, which this model or library version does not allow (%s)."
    logging.getLogger(__name__).warning(note, shortcut, cause)
    return False


def expect_narrowed(logits: Tensor, places: Tensor) -> None:
    """A model's head was given only some places, and must answer with one row for each."""
    if logits.shape[:-1] != places.shape:
        raise UserError(
            "This model's last layer does not work as zsre-bench expects with the installed "
            "transformers. Install the versions in zsre-bench's constraints.txt."
        )


def relative_gap(found: Tensor, expected: Tensor) -> float:
    """The largest difference, as a share of the largest expected value."""
    return float((found - expected).abs().max() / expected.abs().max().clamp(min=1e-12))

"""The one interval that the reports use."""

from collections.abc import Sequence
from math import sqrt
from statistics import stdev


def margin(values: Sequence[float]) -> float | None:
    """Half the width of the 95% t interval of the mean; one value gives none."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit  # late, and a fraction of the time that scipy.stats takes

    return float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / sqrt(len(values))

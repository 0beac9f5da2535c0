"""A row's times, from the timings in its records."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import exp, log
from statistics import fmean, median

from zsre_bench.records.schema import Record, Timing
from zsre_bench.report.grouping import grouped
from zsre_bench.report.intervals import margin


@dataclass(frozen=True)
class Times:
    """`interval` is the speed's 95% interval. The row may have been trained on other hardware."""

    hardware: str
    sentences_per_second: float
    interval: tuple[float, float] | None
    shared_device: bool
    in_turns: bool
    training_seconds: float | None
    training_shared: bool


def times_of(records: Sequence[Record], preferred: Collection[str] = ()) -> Times | None:
    """The times on one hardware: a preferred one, one in turns, that of most cells, the latest."""
    timed = [(number, timing) for number, r in enumerate(records) for timing in r.all_timings]
    if not timed:
        return None

    def merit(own: list[tuple[int, Timing]]) -> tuple[object, ...]:
        alone = [(number, timing) for number, timing in own if not timing.shared_device]
        turns = [timing.taken for _, timing in alone if timing.in_turns]
        cells = 0 if turns else len({number for number, _ in alone})
        latest = max(turns or [timing.taken for _, timing in own])
        return own[0][1].hardware in preferred, bool(turns), cells, latest

    own = max(grouped(timed, lambda pair: pair[1].hardware).values(), key=merit)
    best = max(_quality(timing) for _, timing in own)
    newest_first = sorted(own, key=lambda pair: pair[1].taken, reverse=True)
    by_cell = grouped((pair for pair in newest_first if _quality(pair[1]) == best), lambda p: p[0])
    timings = [pairs[0][1] for pairs in by_cell.values()]

    # Passes on one cell are alike, so they count singly only where there is no second cell.
    rates = [median(timing.sentences_per_second) for timing in timings]
    logs = list(map(log, rates if len(rates) > 1 else timings[0].sentences_per_second))
    centre, half = fmean(logs), margin(logs)
    first = timings[0]
    costs = [r.costs for r in records if r.costs and r.costs.hardware == first.hardware]
    costs = [cost for cost in costs if not cost.shared_device] or costs
    return Times(
        hardware=first.hardware,
        sentences_per_second=_rate(centre),
        interval=None if half is None else (_rate(centre - half), _rate(centre + half)),
        shared_device=first.shared_device,
        in_turns=first.in_turns,
        training_seconds=median(cost.training_seconds for cost in costs) if costs else None,
        training_shared=any(cost.shared_device for cost in costs),
    )


def _quality(timing: Timing) -> tuple[object, ...]:
    """Today's engine, alone on its device, and in the latest session of taking turns."""
    turns = timing.taken.timestamp() if timing.in_turns else 0
    return timing.engine, not timing.shared_device, turns


def _rate(logarithm: float) -> float:
    return float(f"{exp(logarithm):.6g}")

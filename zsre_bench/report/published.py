"""Scores that the papers print. They are quoted beside the measured ones, and never ranked."""

from functools import cache

from pydantic import RootModel

from zsre_bench.config import Model, read_yaml
from zsre_bench.locations import BENCHMARKS


class Quoted(Model):
    """`scores` gives precision, recall and F1 by dataset and m."""

    source: str
    note: str = ""
    scores: dict[str, dict[int, tuple[float, float, float]]]


@cache
def published() -> dict[str, Quoted]:
    return read_yaml(BENCHMARKS / "published.yaml", RootModel[dict[str, Quoted]]).root

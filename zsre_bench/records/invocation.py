"""How a cell was asked for, as data and as a command."""

import shlex
from collections.abc import Iterable, Sequence

from pydantic import Field

from zsre_bench.config import Model


class Invocation(Model):
    """The flags of `run` that a record's other fields do not give. Paths are cut as in names."""

    method: str
    suite: str
    dataset: str
    relations: str | None = None
    none: str | None = None
    precision: str
    tuning: bool = False
    settings: dict[str, str] = Field(default_factory=dict)

    def command(
        self, m: int, splits: Iterable[int], seeds: Iterable[int], tracks: Sequence[str]
    ) -> str:
        words = ["zsre-bench", "run", "--methods", self.method, "--suite", self.suite]
        words += ["--datasets", self.dataset, "--m", str(m)]
        words += ["--splits", ",".join(map(str, splits)), "--seeds", ",".join(map(str, seeds))]
        words += ["--precision", self.precision] + ["--tuning"] * self.tuning
        words += ["--relations", self.relations] if self.relations else []
        words += [] if self.none is None else ["--none", self.none]
        words += ["--tracks", ",".join(tracks)] if tracks else []
        for setting, value in self.settings.items():
            words += ["--set", f"{setting}={value}"]
        return shlex.join(words)

"""The figures that `zsre-bench data` shows."""

from collections import defaultdict
from dataclasses import dataclass

from zsre_bench.data.datasets import Dataset


@dataclass(frozen=True)
class Overview:
    """`lengths` are in words, sorted. `shared` counts, by relation, rows with a shared sentence."""

    lengths: list[int]
    repeated_rows: int
    shared_sentences: int
    shared: dict[str, int]

    @classmethod
    def of(cls, dataset: Dataset) -> "Overview":
        rows = [row for each in dataset.rows.values() for row in each]
        relations = defaultdict(set)
        for row in rows:
            relations[row.example.words].add(row.relation)
        return cls(
            lengths=sorted(len(row.example.words) for row in rows),
            repeated_rows=len(rows) - len({row.hash for row in rows}),
            shared_sentences=sum(len(names) > 1 for names in relations.values()),
            shared={
                name: sum(len(relations[row.example.words]) > 1 for row in each)
                for name, each in dataset.rows.items()
            },
        )

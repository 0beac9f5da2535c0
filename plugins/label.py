"""Aggregator: the label alone."""

from torch import Tensor

from zsre_bench import Part, Views, hookimpl


class Label(Part):
    version = 1

    @hookimpl
    def aggregate(self, views: Views) -> Tensor:
        return views.mean("label")

"""Aggregator: the description alone."""

from torch import Tensor

from zsre_bench import Part, Views, hookimpl


class Description(Part):
    @hookimpl
    def aggregate(self, views: Views) -> Tensor:
        return views.mean("description")

"""Aggregator: the description alone."""

from torch import Tensor

from zsre_bench import Part, Views, hookimpl


class Description(Part):
    version = 1

    @hookimpl
    def aggregate(self, views: Views) -> Tensor:
        return views.mean("description")

"""Aggregator: the mean of all views."""

from torch import Tensor

from zsre_bench import Part, Views, hookimpl


class Mean(Part):
    version = 1

    @hookimpl
    def aggregate(self, views: Views) -> Tensor:
        return views.mean()

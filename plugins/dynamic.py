"""Aggregator: CE-DA's dynamic aggregation, in which a small network weighs each view."""

from pydantic import PositiveInt
from torch import Tensor, nn

from zsre_bench import Context, Part, Views, hookimpl


class Dynamic(Part):
    version = 1

    def __init__(
        self, context: Context, *, hidden: PositiveInt = 256, sum_weight: float = 1.0
    ) -> None:
        super().__init__()
        width = context.prototype_width
        self.importance = nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, 1))
        self.sum_weight = sum_weight

    @hookimpl
    def aggregate(self, views: Views) -> Tensor:
        """CE-DA's eq. 5 to 7, with the softmax that the text states and the equations omit."""
        learned = self.importance(views.vectors).flatten(2).mean(-1)  # eq. 5
        return views.softmax(learned + self.sum_weight * views.vectors.flatten(2).sum(-1))

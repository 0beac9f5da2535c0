"""Gives a method's new layers, which start from random weights, a learning rate of their own."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from pydantic import PositiveFloat

from zsre_bench import Context, ParameterGroup, Part, Stage, hookimpl


class LayerRate(Part):
    version = 1

    def __init__(self, context: Context, *, learning_rate: PositiveFloat = 3e-3) -> None:
        super().__init__()
        self.context = context
        self.learning_rate = learning_rate

    @hookimpl(wrapper=True)
    def training_stages(self) -> Generator[None, list[Sequence[Stage]], list[Sequence[Stage]]]:
        lists = yield
        return [[self.regrouped(stage) for stage in stages] for stages in lists]

    def regrouped(self, stage: Stage) -> Stage:
        new = self.context.new_parameters
        trained = set(new if stage.parameters is None else stage.parameters) - set(stage.grouped)
        group = ParameterGroup((weight for weight in new if weight in trained), self.learning_rate)
        return replace(stage, groups=(*stage.groups, group))

"""Suites: which models play which role, and how much data and training each method gets."""

from pydantic import Field, JsonValue, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from zsre_bench.config import Model, read_yaml
from zsre_bench.errors import UserError
from zsre_bench.locations import bundled_names, find_yaml


class Budget(Model):
    """Each goes to every method that has an option of that name."""

    epochs: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    warmup: NonNegativeFloat | None = None
    decay: bool | None = None


class MethodEntry(Model):
    """For a method and its variants, or for one variant such as `ceda+mean`.

    Options are written `plugin.option`.
    """

    models: dict[str, str] = Field(default_factory=dict)
    options: dict[str, JsonValue] = Field(default_factory=dict)


class Suite(Model):
    """Rows are per relation; leaving them out takes all.

    A ranked row has each of `seeds` on each split. `revisions` pins hub models to a commit.
    `stand_ins` gives, for a role, the paper's model that the suite's own replaces.
    With `max_parameters`, the models and the budget are only defaults, and split no table.
    """

    name: str = ""
    summary: str = ""
    dataset: str = "fewrel"
    splits: PositiveInt = 5
    seeds: tuple[NonNegativeInt, ...] = Field((0,), min_length=1)
    train_rows: PositiveInt | None = None
    default_train_rows: PositiveInt | None = None
    test_rows: PositiveInt | None = None
    max_parameters: PositiveInt | None = None
    timed_sentences: PositiveInt = 256
    models: dict[str, str] = Field(default_factory=dict)
    revisions: dict[str, str] = Field(default_factory=dict)
    stand_ins: dict[str, str] = Field(default_factory=dict)
    budget: Budget = Field(default_factory=Budget)
    methods: dict[str, MethodEntry] = Field(default_factory=dict)


def suite_names() -> list[str]:
    return bundled_names("suite")


def load_suite(name: str) -> Suite:
    path = find_yaml("suite", name)
    suite = read_yaml(path, Suite)
    suite = suite.model_copy(update={"name": suite.name or path.stem})
    if suite.name in suite_names() and name != suite.name and suite != load_suite(suite.name):
        raise UserError(
            f"{path} differs from the bundled suite '{suite.name}', whose leaderboards it would "
            "join. Give the file another name."
        )
    return suite

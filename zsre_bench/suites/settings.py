"""What `--set` can change."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, ValidationError

from zsre_bench.config import Model, explain
from zsre_bench.errors import UserError, unknown


class RunOptions(Model):
    """`run.*`. The first two depart from the protocol, so they show in a row's name."""

    train_on_dev: bool = False
    diagnose_test_epochs: bool = False
    train_rows: PositiveInt | None = None
    checkpoint_seconds: NonNegativeFloat = 30

    @property
    def departures(self) -> list[str]:
        return [name for name in ("train_on_dev", "diagnose_test_epochs") if getattr(self, name)]


class SlurmOptions(Model):
    """`slurm.*`, for each job of the array."""

    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    constraint: str | None = None
    minutes: PositiveInt = 240
    gpus: NonNegativeInt = 1
    cpus: PositiveInt = 4
    memory_gb: PositiveInt | None = None
    parallel: PositiveInt = 32


@dataclass(frozen=True)
class Settings:
    options: Mapping[str, object]
    models: Mapping[str, str]
    run: RunOptions
    slurm: SlurmOptions

    @classmethod
    def of(cls, values: Mapping[str, object]) -> "Settings":
        """Sort `plugin.option`, `models.ROLE`, `run.*` and `slurm.*` keys."""
        sections: dict[str, dict[str, object]] = {"models": {}, "run": {}, "slurm": {}}
        options = {}
        for key, value in values.items():
            section, _, name = key.partition(".")
            if not name:
                raise UserError(f"The setting '{key}' needs its plugin, as in alignre.{key}.")
            if section in sections:
                sections[section][name] = value
            else:
                options[key] = value
        return cls(
            options=options,
            models={role: str(name) for role, name in sections["models"].items()},
            run=_section(RunOptions, "run", sections["run"]),
            slurm=_section(SlurmOptions, "slurm", sections["slurm"]),
        )


def _section[M: Model](model: type[M], prefix: str, values: Mapping[str, object]) -> M:
    for name in values.keys() - model.model_fields.keys():
        raise unknown("option", f"{prefix}.{name}", [f"{prefix}.{n}" for n in model.model_fields])
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise UserError(f"{prefix}.{explain(error)}.") from error

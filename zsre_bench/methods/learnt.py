"""What a saved model was trained on, so that no benchmark tests its students on the same."""

from collections.abc import Iterable

from zsre_bench.config import Model
from zsre_bench.data.examples import Relation
from zsre_bench.engine.adapters import ADAPTER_PREFIX


class Learnt(Model):
    """`names` are relations' ids and labels, since datasets may share either without the other.

    `adapters` are the bundled ones among its models, which were trained on all of FewRel.
    """

    names: tuple[str, ...] = ()
    adapters: tuple[str, ...] = ()

    @classmethod
    def of(cls, relations: Iterable[Relation], model_names: Iterable[str]) -> "Learnt":
        adapters = (name for name in model_names if name.startswith(ADAPTER_PREFIX))
        names = {name for relation in relations for name in _names(relation)}
        return cls(names=tuple(sorted(names)), adapters=tuple(adapters))

    def among(self, relations: Iterable[Relation]) -> list[Relation]:
        known = set(self.names)
        return [relation for relation in relations if known & _names(relation)]

    def __add__(self, other: "Learnt") -> "Learnt":
        return Learnt(
            names=tuple(sorted({*self.names, *other.names})),
            adapters=tuple(sorted({*self.adapters, *other.adapters})),
        )


def _names(relation: Relation) -> set[str]:
    return {name.casefold().replace("_", " ") for name in (relation.id, relation.label)}

"""How any method with prototypes uses relations' examples: a bonus for resembling them.

All sentence vectors have much in common, so a plain cosine would hand every row to whichever
relations have examples. Likeness is therefore measured against a background of assorted sentences.
The constants were chosen on relations that no standard split tests: see docs/methods.md.
"""

from collections.abc import Sequence
from functools import cache
from itertools import batched

import torch
from torch import Tensor
from torch.nn.functional import normalize

from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.examples import Example, Relation
from zsre_bench.methods.adapting import Read, Reading

_WEIGHT = 14  # of a cosine, in deviations of the method's own scores
_HALF_WEIGHT_EXAMPLES = 5
_NEUTRAL_COSINE = 0.35  # below it, a relation's examples count against a sentence
_BACKGROUND_ROWS = 4  # of each relation of the bundled data
_AT_A_TIME = 1024


class Likeness:
    """A `Rescore`. A relation without examples keeps its scores."""

    def __init__(self, relations: Sequence[Relation], read: Read) -> None:
        background = read(_background())
        self._whiten = _Whitening(_directions(background))
        examples = [example for relation in relations for example in relation.examples]
        chunks = (_directions(read(chunk)) for chunk in batched(examples, _AT_A_TIME))
        counts = [len(relation.examples) for relation in relations]
        groups = torch.cat([self._whiten(chunk) for chunk in chunks]).split(counts)
        self._centres = normalize(torch.stack([group.sum(0) for group in groups]))
        count = self._centres.new_tensor(counts)
        trust = count / (count + _HALF_WEIGHT_EXAMPLES)
        self._weights = _WEIGHT * trust * background.scores.std(0).mean()

    def __call__(self, reading: Reading) -> Tensor:
        cosines = self._whiten(_directions(reading)) @ self._centres.T
        return reading.scores + self._weights * (cosines - _NEUTRAL_COSINE)


class _Whitening:
    """Centres on the background, and shrinks the directions in which that varies most."""

    def __init__(self, background: Tensor) -> None:
        self._mean = background.mean(0)
        centred = (background - self._mean).cpu()  # a Mac's GPU has no SVD
        _, sizes, axes = torch.linalg.svd(centred, full_matrices=False)
        usual = (sizes.square().sum() / centred.shape[1]).clamp(min=1e-12)
        self._cuts = (1 - (1 + sizes.square() / usual).rsqrt()).to(background)
        self._axes: Tensor = axes.to(background)

    def __call__(self, vectors: Tensor) -> Tensor:
        centred = vectors - self._mean
        return normalize(centred - (centred @ self._axes.T * self._cuts) @ self._axes)


def _directions(reading: Reading) -> Tensor:
    """[examples, width]. Several vectors are averaged, as their number may vary by batch."""
    vectors = reading.sentences.vectors.float()
    return normalize(vectors.reshape(len(vectors), -1, vectors.shape[-1]).mean(1))


@cache
def _background() -> list[Example]:
    """It is bundled, so that it serves any saved model."""
    groups = load_dataset("demo").rows.values()
    return [row.example.without_types() for rows in groups for row in rows[:_BACKGROUND_ROWS]]

"""A frozen Sentence-BERT model."""

from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from typing import Any

import torch
from torch import Tensor

from zsre_bench.engine.backbone import Backbone
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles


class Embedder(Backbone):
    """It is no `nn.Module`, so no optimiser trains it and no checkpoint holds it."""

    def __init__(self, files: ModelFiles, device: Device) -> None:
        super().__init__(files, device)
        self._model, self._remembered, self._turn = _load(files, device.name)
        self.width: int = self._model.get_embedding_dimension()
        self.normalises = type(self._model[-1]).__name__ == "Normalize"
        self.frozen_parameters = sum(weight.numel() for weight in self._model.parameters())

    def embed(self, texts: Sequence[str]) -> Tensor:
        """[texts, width], in float32."""
        with self._turn:  # methods share the model, whose tokeniser serves one thread at a time
            vectors = self._model.encode(
                list(texts), convert_to_tensor=True, batch_size=64, show_progress_bar=False
            )
        copy: Tensor = vectors.clone()  # autograd refuses tensors made in inference mode
        return copy

    def embed_rows(self, rows: Sequence[Sequence[str]]) -> Tensor:
        """[rows, texts, width], for equally many texts in each row, such as a relation's views.

        Training encodes each row once for the whole run. It encodes it alone, which keeps the
        rounding independent of what was asked for before.
        """
        if not torch.is_grad_enabled():
            return self.embed([text for row in rows for text in row]).view(
                len(rows), -1, self.width
            )
        for row in set(map(tuple, rows)) - self._remembered.keys():
            self._remembered[row] = self.embed(row)
        return torch.stack([self._remembered[tuple(row)] for row in rows])


@lru_cache(maxsize=1)
def _load(files: ModelFiles, device: str) -> tuple[Any, dict[tuple[str, ...], Tensor], Lock]:
    # Only the first cell of a run loads it, so loading must not use that cell's random numbers.
    with torch.random.fork_rng(devices=[]):
        return files.load_sentence_transformer(device), {}, Lock()

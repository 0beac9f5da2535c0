"""A model that was trained to classify pairs of texts, such as an entailment model."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from zsre_bench.data.examples import Example
from zsre_bench.engine import forward
from zsre_bench.engine.backbone import Network
from zsre_bench.engine.batching import lay_out
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.template import Template
from zsre_bench.engine.tokenizing import PieceTokenizer
from zsre_bench.errors import unknown


class Classifier(Network):
    def __init__(self, files: ModelFiles, device: Device) -> None:
        from transformers import AutoModelForSequenceClassification

        super().__init__(files, device, AutoModelForSequenceClassification)
        self._tokenize = PieceTokenizer(self.tokenizer, self.max_length)

    def index_of(self, label: str) -> int:
        """A class's column. Models order theirs differently, so it comes from the config."""
        labels = {name.lower(): int(n) for n, name in self.model.config.id2label.items()}
        if label not in labels:
            raise unknown(f"class of the model {self.files.name}:", label, labels)
        return labels[label]

    def logits(
        self, examples: Sequence[Example], template: Template, fields: Sequence[Mapping[str, str]]
    ) -> Tensor:
        """[examples, classes]."""
        rows = self._tokenize(template.fill(examples, fields), remember=self.learning)
        self.count_shortened(examples, rows)
        passes, starts = lay_out(rows, self.limits)
        logits = []
        with self.running() as model:
            for part in passes:
                _, places, _, real = part.grid
                firsts = self.limits.fill(np.flatnonzero(real & (places == 0)))
                grid, index = map(self.device.tensor, (part.grid, firsts))
                logits.append(forward.logits(model, grid, part.groups, index))
        rank = np.argsort(np.argsort(starts))
        return torch.cat(logits).float().index_select(0, self.device.tensor(rank))

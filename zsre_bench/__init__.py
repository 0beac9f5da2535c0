"""The public API. Names load on first use, so that importing the package does not import torch."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from zsre_bench.data.examples import EntityTypes, Example, Relation, Span, Subset
    from zsre_bench.engine.allocator import tune_process
    from zsre_bench.engine.chat import Chat
    from zsre_bench.engine.classifier import Classifier
    from zsre_bench.engine.embedder import Embedder
    from zsre_bench.engine.encoder import Encoder
    from zsre_bench.engine.endpoint import Prompt
    from zsre_bench.engine.generator import Generator
    from zsre_bench.engine.schedule import ParameterGroup
    from zsre_bench.engine.states import States
    from zsre_bench.engine.template import Position, Template
    from zsre_bench.errors import UserError
    from zsre_bench.extraction.extractor import Extractor, extract
    from zsre_bench.extraction.triples import Mention, Triple
    from zsre_bench.methods.adapting import Adaptation, Reading
    from zsre_bench.methods.hooks import hookimpl
    from zsre_bench.methods.part import Context, Method, Part
    from zsre_bench.methods.predictor import Candidate, Prediction, Predictor
    from zsre_bench.methods.saving import load
    from zsre_bench.methods.step import Stage, Step
    from zsre_bench.methods.teacher import Teacher
    from zsre_bench.methods.vectors import Sentences, Views
    from zsre_bench.records.schema import Record, Traits
    from zsre_bench.runs.api import run, train

_HOMES = {
    "data.examples": ("EntityTypes", "Example", "Relation", "Span", "Subset"),
    "engine.allocator": ("tune_process",),
    "engine.chat": ("Chat",),
    "engine.classifier": ("Classifier",),
    "engine.embedder": ("Embedder",),
    "engine.endpoint": ("Prompt",),
    "engine.encoder": ("Encoder",),
    "engine.generator": ("Generator",),
    "engine.schedule": ("ParameterGroup",),
    "engine.states": ("States",),
    "engine.template": ("Position", "Template"),
    "errors": ("UserError",),
    "extraction.extractor": ("Extractor", "extract"),
    "extraction.triples": ("Mention", "Triple"),
    "methods.adapting": ("Adaptation", "Reading"),
    "methods.hooks": ("hookimpl",),
    "methods.part": ("Context", "Method", "Part"),
    "methods.predictor": ("Candidate", "Prediction", "Predictor"),
    "methods.saving": ("load",),
    "methods.step": ("Stage", "Step"),
    "methods.teacher": ("Teacher",),
    "methods.vectors": ("Sentences", "Views"),
    "records.schema": ("Record", "Traits"),
    "runs.api": ("run", "train"),
}

__all__ = [
    "Adaptation",
    "Candidate",
    "Chat",
    "Classifier",
    "Context",
    "Embedder",
    "Encoder",
    "EntityTypes",
    "Example",
    "Extractor",
    "Generator",
    "Mention",
    "Method",
    "ParameterGroup",
    "Part",
    "Position",
    "Prediction",
    "Predictor",
    "Prompt",
    "Reading",
    "Record",
    "Relation",
    "Sentences",
    "Span",
    "Stage",
    "States",
    "Step",
    "Subset",
    "Teacher",
    "Template",
    "Traits",
    "Triple",
    "UserError",
    "Views",
    "extract",
    "hookimpl",
    "load",
    "run",
    "train",
    "tune_process",
]

if not TYPE_CHECKING:  # so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")

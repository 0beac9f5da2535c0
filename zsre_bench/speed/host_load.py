"""What a GPU would wait for: the Python and the operator calls around the arithmetic.

The models here are so narrow that their arithmetic costs little, and a CPU runs them in a GPU's
way, so any machine can take these figures.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoModel, BertConfig, BertModel

from zsre_bench.config import Model
from zsre_bench.data.examples import Subset
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles, find_model
from zsre_bench.engine.random_models import save_random
from zsre_bench.engine.timing import in_turns, seconds_of
from zsre_bench.engine.training import train
from zsre_bench.methods.recipe import Recipe
from zsre_bench.methods.stack import Stack

_BATCH = 32
_TIMED_BATCH = 2  # with more rows, even a narrow model's arithmetic would outweigh the rest
_STEPS = 8
_LAYERS = 12
# These only allocate, or are the two further steps that dropout takes on a CPU alone.
_NO_KERNELS = ("empty", "new_empty", "_unsafe_view", "bernoulli_", "div_")


class StepLoad(Model):
    kernels: int
    casts: int
    milliseconds: float


class HostLoad(Model):
    """`steps` are each method's last stage. The prototypes are those of CE-DA's first batch."""

    steps: dict[str, StepLoad]
    prototype_tokens: int
    prototype_tokens_computed: int
    sentences_a_second_without_model: int


def measure_host_load(
    alignre: Recipe, ceda: Recipe, files: ModelFiles, rows: Subset, device: Device, rounds: int
) -> HostLoad:
    """`files` give the tokeniser."""
    tokenizer = files.load(AutoModel)[1]
    device = device if device.kind == "cuda" else Device("cpu", "bf16", imitates="cuda")
    with TemporaryDirectory() as folder:
        deep, hollow = (_narrow(Path(folder, str(n)), tokenizer, n) for n in (_LAYERS, 0))
        learners = [_build(recipe, deep, device, rows) for recipe in (alignre, ceda)]
        score = _build(alignre, hollow, device, rows).scorer(rows.relations)
    [seconds] = in_turns([lambda: seconds_of(lambda: score(rows.examples), device)], rounds)
    real, computed = _prototype_tokens(learners[1], rows.take(range(min(_BATCH, len(rows)))))
    return HostLoad(
        steps={stack.recipe.name: _step_load(stack, rows, rounds) for stack in learners},
        prototype_tokens=real,
        prototype_tokens_computed=computed,
        sentences_a_second_without_model=round(len(rows) / median(seconds)),
    )


class Kernels(TorchDispatchMode):
    """Shows `watch` each operator that computes within the block, by name and arguments."""

    def __init__(self, watch: Callable[[str, Sequence[Any]], object]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._watch = watch

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.overloadpacket.__name__
        if not (func.is_view or name.startswith(_NO_KERNELS)):
            self._watch(name, args)
        return func(*args, **(kwargs or {}))


def _step_load(stack: Stack, rows: Subset, rounds: int) -> StepLoad:
    device, objective = stack.context.device, stack.objectives(rows)[-1]

    def learn(steps: int, batch: int) -> None:
        some = rows.take([n % len(rows) for n in range(steps * batch)])
        schedule = replace(objective.schedule, epochs=1, batch_size=batch)
        train(stack, [replace(objective, schedule=schedule, rows=some)], device, seed=0)

    def count(steps: int) -> torch.Tensor:
        names: list[str] = []
        with Kernels(lambda name, _: names.append(name)):
            learn(steps, _BATCH)
        return torch.tensor([len(names), names.count("_to_copy") + names.count("_foreach_copy_")])

    learn(1 + _STEPS, _BATCH)  # frozen views are encoded once for a whole run
    # Each is less a run of one step, which also sets up AdamW.
    clocks = [partial(seconds_of, partial(learn, n, _TIMED_BATCH), device) for n in (1, 1 + _STEPS)]
    short, long = map(min, in_turns(clocks, rounds))
    kernels, casts = ((count(1 + _STEPS) - count(1)) // _STEPS).tolist()
    return StepLoad(
        kernels=kernels, casts=casts, milliseconds=round(1000 * (long - short) / _STEPS, 1)
    )


def _prototype_tokens(ceda: Stack, batch: Subset) -> tuple[int, int]:
    """The real tokens, and all that reach the table of word vectors. Padding has the id 0."""
    table = ceda.networks[0].model.get_input_embeddings().weight
    ids = []

    def watch(name: str, arguments: Sequence[Any]) -> None:
        if name == "embedding" and arguments[0] is table:
            ids.append(arguments[1])

    with Kernels(watch), torch.no_grad():  # a CUDA graph's operators could not be watched
        ceda.train().prototypes(batch.relations)
    return sum(int(each.count_nonzero()) for each in ids), sum(each.numel() for each in ids)


def _narrow(folder: Path, tokenizer: Any, layers: int) -> ModelFiles:
    config = BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=8,
        intermediate_size=8,
        num_attention_heads=1,
        num_hidden_layers=layers,
        attention_probs_dropout_prob=0,  # with it, a CPU has no fused attention, as a GPU has
    )
    return find_model(str(save_random(folder, BertModel, config, tokenizer)))


def _build(recipe: Recipe, files: ModelFiles, device: Device, rows: Subset) -> Stack:
    return Stack(recipe, dict.fromkeys(recipe.roles, files), device, seen=rows.relations)

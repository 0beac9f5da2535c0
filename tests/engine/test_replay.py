"""On a GPU these use CUDA graphs, and elsewhere a tape of operators that behaves as one."""

from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from golden import built_ins, hosted
from support import batch_of
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from zsre_bench import Encoder, Template
from zsre_bench.engine import reader, replay
from zsre_bench.engine.batching import shelve
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import find_model
from zsre_bench.engine.tokenizing import Tokens
from zsre_bench.methods.fitting import fit

PAIR = Template("{sentence} [SEP] {head} [MASK] {tail}")
HAS_CUDA = torch.cuda.is_available()
DEVICE = Device("cuda:0", "fp32") if HAS_CUDA else Device("cpu", "fp32", imitates="cuda")


class Tape(TorchDispatchMode):
    """A replay repeats the operators on the same tensors, and none of the Python around them."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if not func.is_view:
            self.calls.append((func, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        for func, args, kwargs, result in self.calls:
            anew = func(*args, **kwargs)
            for old, new in zip(tree_leaves(result), tree_leaves(anew), strict=True):
                if isinstance(old, torch.Tensor):
                    old.data.copy_(new)


class TapeRecorder:
    rehearsing = nullcontext

    def __init__(self, device):
        pass

    def record(self, work):
        with Tape() as tape:
            return work(), tape.replay


@pytest.fixture(autouse=True)
def recorded(monkeypatch):
    """The graphs that were recorded: two for each shape."""
    kind, graphs = replay.Recorder if HAS_CUDA else TapeRecorder, []

    class Counting(kind):
        def record(self, work):
            graphs.append(work)
            return super().record(work)

    monkeypatch.setattr(replay, "Recorder", Counting)
    monkeypatch.setattr(reader, "can_replay", lambda device: device is DEVICE)
    return graphs


@pytest.fixture
def encoder(tiny):
    return Encoder(find_model(tiny["encoder"]), DEVICE)


@pytest.fixture
def batches(demo):
    examples = batch_of(demo, 10, 3).examples
    return [examples[n : n + 4] for n in range(0, 28, 4)]


def states_of(encoder, examples):
    return encoder.read(examples, PAIR, "masks")[0].first()


def loss_of(encoder, batches):
    return sum((n + states_of(encoder, each)).sin().sum() for n, each in enumerate(batches))


def gradients_of(encoder):
    return {name: weight.grad for name, weight in encoder.named_parameters()}


def unrecorded(encoder):
    twin = deepcopy(encoder)
    twin.device = replace(DEVICE)
    return twin


def assert_learns_as_unrecorded(encoder, batches):
    twin = unrecorded(encoder)
    losses = [loss_of(each, batches) for each in (encoder, twin)]
    assert_close(*losses, atol=1e-3, rtol=1e-4)
    for each, loss in zip((encoder, twin), losses, strict=True):
        each.zero_grad()
        loss.backward()
    assert_close(gradients_of(encoder), gradients_of(twin), atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("device", "switch", "expected"),
    [("cuda:0", "", True), ("cuda:0", "0", False), ("cpu", "1", False)],
)
def test_cuda_uses_graphs_unless_they_are_turned_off(monkeypatch, device, switch, expected):
    monkeypatch.setattr(torch.version, "hip", None)
    monkeypatch.delenv("ZSRE_BENCH_CUDA_GRAPHS", raising=False)
    if switch:
        monkeypatch.setenv("ZSRE_BENCH_CUDA_GRAPHS", switch)
    assert replay.can_replay(Device(device, "fp32")) is expected


def test_replays_follow_new_inputs_and_weights(files, batches, recorded):
    encoder = Encoder(files, DEVICE)
    optimizer = torch.optim.SGD(encoder.parameters(), lr=0.01)
    for first in range(3):
        assert_learns_as_unrecorded(encoder, batches[first : first + 2])
        optimizer.step()
    is_recordable = encoder.model.config.model_type not in ("mpnet", "deberta-v2", "electra")
    assert len(recorded) == 4 * is_recordable


def test_a_step_may_have_more_passes_than_are_recorded(encoder, batches, recorded):
    assert_learns_as_unrecorded(encoder, batches)
    assert 0 < len(recorded) < 2 * len(batches)


def test_shapes_may_come_in_any_order(encoder, batches, recorded):
    long = [replace(example, words=example.words + ("a",) * 130) for example in batches[0]]
    for batch in (batches[0], batches[1] * 15, long, batches[2], batches[1] * 15, long):
        assert_learns_as_unrecorded(encoder, [batch])
    assert len(recorded) == 6


def test_gradients_add_up_over_batches_and_a_second_backward(encoder, batches):
    twin = unrecorded(encoder)
    for each in (encoder, twin):
        kept = loss_of(each, batches[:1])
        kept.backward(retain_graph=True)
        loss_of(each, batches[1:2]).backward()
        kept.backward()
        with pytest.raises(RuntimeError, match="second time"):
            kept.backward()
    assert_close(gradients_of(encoder), gradients_of(twin), atol=2e-3, rtol=1e-3)


def test_a_plugin_can_ask_for_one_weights_gradient(encoder, batches):
    found, expected = (
        torch.autograd.grad(loss_of(each, batches[:1]), each.model.get_input_embeddings().weight)
        for each in (encoder, unrecorded(encoder))
    )
    assert_close(found, expected, atol=2e-3, rtol=1e-3)
    assert all(weight.grad is None for weight in encoder.parameters())


@pytest.mark.parametrize("change", ["freeze", "replace", "hook"])
def test_a_change_to_the_model_after_recording_is_obeyed(encoder, batches, change):
    loss_of(encoder, batches[:1]).backward()
    block = encoder.model.encoder.layer[0].output
    if change == "freeze":
        encoder.freeze_words()
    elif change == "replace":
        block.dense.weight = torch.nn.Parameter(block.dense.weight.detach() * 9)
    else:
        block.dense.register_forward_hook(lambda module, inputs, output: 9 * output)
    assert_learns_as_unrecorded(encoder, batches[:1])


def test_dropout_is_drawn_anew_follows_the_seed_and_obeys_its_rate(encoder, batches):
    def draws():
        DEVICE.seed(0)
        return [states_of(encoder, batches[0]).detach() for _ in range(2)]

    encoder.train()
    while_recording, later = draws(), draws()
    assert not torch.equal(*later)
    assert_close(while_recording, later, atol=0, rtol=0)
    with encoder.dropout(0):
        assert torch.equal(*draws())


@pytest.mark.parametrize("seed", range(20))
def test_shelved_inputs_stay_whole_within_a_row(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, random.choice([3, 129, 130, 513]), random.integers(1, 80))
    ids = np.arange(lengths.sum()) + 1
    tokens = Tokens(ids, 0 * ids, lengths, lengths < 0)
    [part], places = shelve(tokens)
    assert (part.grid[0, places] == ids).all() and part.grid[3].sum() == len(ids)
    [group] = part.groups
    firsts = places[tokens.starts]
    assert (firsts // group.length == (firsts + lengths - 1) // group.length).all()
    assert group.size == part.grid.shape[1] <= 2 * len(ids) + 1024


@pytest.mark.parametrize("method", ["ceda", "twinre", "promptmatch", "verifier"])
def test_a_method_trains_through_replays_in_bf16(tiny, demo, method, recorded, monkeypatch):
    monkeypatch.setattr(reader, "can_replay", lambda device: True)
    stack, rows = hosted(built_ins()[method], tiny, demo, replace(DEVICE, precision="bf16"))
    before = deepcopy(stack.networks[0].state_dict())
    fit(stack, rows, epochs=2)
    assert recorded and stack.scores(rows).isfinite().all()
    assert not all(map(torch.equal, before.values(), stack.networks[0].state_dict().values()))

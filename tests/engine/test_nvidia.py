import os
import re
from pathlib import Path

import pytest
import torch
from support import trivial

from zsre_bench import UserError
from zsre_bench.engine.device import Device, pick_device
from zsre_bench.engine.nvidia import BUILD, CAPABILITIES
from zsre_bench.runs.grid import choose_suite

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
CUDA_12 = ["sm_50", "sm_60", "sm_70", "sm_75", "sm_80", "sm_86", "sm_90"]


@pytest.fixture
def machine(monkeypatch, write):
    """A made-up GPU, driver and build. `capability` is given if PyTorch lists the GPU."""

    def machine(listing, cuda="13.2", capability=None, kernels=CUDA_13):
        # A driver that does not know a field refuses the whole query.
        refuse = 'case "$1" in *compute_cap*) exit 2;; esac\n' * (listing.count(",") == 1)
        write("bin/nvidia-smi", f"#!/bin/sh\n{refuse}echo '{listing}'").chmod(0o755)
        monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: capability is not None)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: kernels)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: listing.split(",")[0])

    return machine


def test_a_gpu_without_kernels_stops_a_run_before_it_starts(machine, cli, suite):
    machine("Tesla V100, 580.65.06, 7.0", capability=(7, 0))
    result = cli("run", "--methods", "alignre", "--suite", suite)
    assert (result.code, Path("results").exists()) == (2, False)
    for part in ("no kernels for the Tesla V100", "built from source", "--device cpu"):
        assert part in result.err


def test_a_gpu_that_is_newer_than_the_build_is_sent_to_a_newer_one(machine):
    machine("B200, 570.86.10, 10.0", "12.6", (10, 0), CUDA_12)
    with pytest.raises(UserError, match=r"no kernels.*Update the driver to 580.*whl/cu132"):
        pick_device()


@pytest.mark.parametrize(
    ("capability", "kernels", "precision"),
    [((7, 0), CUDA_12, "fp16"), ((8, 9), CUDA_13, "bf16"), ((13, 0), CUDA_13, "bf16")],
)
def test_kernels_of_its_generation_or_ptx_serve_a_gpu(machine, capability, kernels, precision):
    machine("GPU, 580.65.06, 8.9", capability=capability, kernels=kernels)
    assert pick_device() == Device("cuda:0", precision)


@pytest.mark.parametrize(
    ("listing", "cuda", "cause"),
    [
        ("A100, 535.104.05, 8.0", "13.2", r"535.104.05, is too old.*580.* Update the driver\."),
        ("T4, 470.57.02", "13.2", r"too old.* Update the driver\."),
        ("V100, 535.104.05, 7.0", "13.2", "too old.*built from source"),
        ("H100, 580.65.06, 9.0", None, "built without CUDA. Run .*whl/cu132"),
        ("H100, 550.54.15, 9.0", None, "built without CUDA. Update the driver to 580.*whl/cu132"),
        ("H100, 580.65.06, 9.0", "13.2", "CUDA does not start"),
    ],
)
def test_a_gpu_that_torch_does_not_find_is_explained(machine, caplog, listing, cuda, cause):
    machine(listing, cuda)
    with pytest.raises(UserError, match=cause):
        pick_device("cuda")
    assert pick_device().name == "cpu"
    assert re.search(cause, caplog.text)


def test_no_gpu_or_a_hidden_one_needs_no_explanation(machine, monkeypatch, caplog):
    machine("No devices were found")
    pick_device()
    machine("A100, 535.104.05, 8.0")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    pick_device()
    assert not caplog.text


def test_the_cpu_is_used_without_a_look_at_cuda(machine, monkeypatch, cli, suite):
    machine("A100, 535.104.05, 8.0")

    def is_available():  # torch's optimisers ask, which is harmless once the GPUs are hidden
        assert os.environ.get("CUDA_VISIBLE_DEVICES") == ""
        return False

    monkeypatch.setattr(torch.cuda, "is_available", is_available)
    trivial(body="assert os.environ['CUDA_VISIBLE_DEVICES'] == ''")
    words = ["--methods", "trivial", "--plugins", "plugins", "--suite", suite, "--m", 2]
    result = cli("run", *words, "--device", "cpu")
    assert (result.code, result.err) == (0, "")
    result = cli("train", "--method", *words[1:-2], "--device", "cpu", "--save", "model")
    assert result.code == 0, result.err


def test_the_build_that_is_advised_is_one_that_torch_lists():
    kernels = torch.cuda.PYTORCH_RELEASES_CODE_CC[BUILD]["x86_64"]
    assert (CAPABILITIES[0], CAPABILITIES[-1] // 10) == (min(kernels), max(kernels) // 10)


@pytest.mark.parametrize(("name", "suite"), [("cuda:0", "paper"), ("mps", "small")])
def test_only_cuda_defaults_to_the_paper_suite(name, suite):
    assert choose_suite(None, Device(name, "fp32")).name == suite

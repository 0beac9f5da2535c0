"""Choosing a device and a precision."""

import logging
import platform
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from zsre_bench.engine import nvidia
from zsre_bench.errors import UserError, unknown

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Device:
    """Where the encoder runs, and in what precision. Weights and losses stay in float32."""

    name: str
    precision: str
    #: A CPU can take a GPU's batches and kernels, so that those are tested and counted without one.
    imitates: str | None = None

    def __post_init__(self) -> None:
        if self.precision not in DTYPES:
            raise unknown("precision", self.precision, ["auto", *DTYPES])

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]

    @property
    def style(self) -> str:
        return self.imitates or self.kind

    @property
    def dtype(self) -> torch.dtype:
        return DTYPES[self.precision]

    def tensor(self, values: Any, dtype: torch.dtype | None = None) -> Tensor:
        """Copy values to the device without waiting for the work that is queued there."""
        tensor = torch.as_tensor(values, dtype=dtype)
        if self.kind == "cuda":
            return tensor.pin_memory().to(self.name, non_blocking=True)
        return tensor.to(self.name)

    @contextmanager
    def current(self) -> Iterator[None]:
        """Keep a GPU's incidental work on that GPU, and attention on kernels that need no plan.

        cuDNN's attention builds a plan for each shape, and nearly every batch has its own.
        """
        if self.kind != "cuda":
            yield
            return
        kernels = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
        with torch.cuda.device(self.name), sdpa_kernel(kernels):
            yield

    def seed(self, value: int) -> None:
        """Seed the CPU and this device, and no other GPU of the process."""
        torch.default_generator.manual_seed(value)
        if self._generators:
            with self.current():
                self._generators.manual_seed(value)

    def random_state(self) -> dict[str, Tensor]:
        own = {"device": self._generators.get_rng_state(self.name)} if self._generators else {}
        return {"cpu": torch.get_rng_state(), **own}

    def set_random_state(self, state: Mapping[str, Tensor]) -> None:
        torch.set_rng_state(state["cpu"])
        if self._generators and "device" in state:
            self._generators.set_rng_state(state["device"], self.name)

    @contextmanager
    def keeping_random_state(self) -> Iterator[None]:
        """The caller's random numbers go on after the block as if it had not run."""
        state = self.random_state()
        try:
            yield
        finally:
            self.set_random_state(state)

    @property
    def _generators(self) -> Any:
        return {"cuda": torch.cuda, "mps": torch.mps}.get(self.kind)

    def synchronize(self) -> None:
        if self.kind != "cpu":
            torch.accelerator.synchronize(self.name)

    def identity(self) -> str:
        """The same in every process of a machine, whichever GPUs are visible to it."""
        if self.kind == "cuda":
            return str(torch.cuda.get_device_properties(self.name).uuid)
        return self.kind

    def hardware(self) -> str:
        """A description that is equal for machines whose timings can be compared."""
        if self.kind == "cuda":
            return torch.cuda.get_device_name(self.name)
        capabilities = torch.cpu.get_capabilities()
        processor = capabilities.get("cpu_name") or platform.machine()
        if self.kind == "mps":
            return f"{processor} GPU"
        vectors = torch.backends.cpu.get_cpu_capability()
        return f"{processor} ({vectors}), {torch.get_num_threads()} threads"


def pick_device(name: str = "auto", precision: str = "auto") -> Device:
    """Naming the CPU asks nothing of CUDA, so it works whatever state that is in."""
    if name == "auto":
        name = _fastest_kind()
    if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", name):
        raise unknown("device", name, ["auto", "cpu", "mps", "cuda", "cuda:N"])
    kind, _, number = name.partition(":")
    if not _is_available(kind):
        cause = nvidia.why_unavailable() if kind == "cuda" else None
        raise UserError(
            f"Device '{name}' was asked for, but PyTorch {torch.__version__} finds no "
            f"{kind.upper()} GPU here. {cause or 'Leave the device out.'} Or use --device cpu."
        )
    if kind == "cuda":
        name = f"cuda:{int(number or 0)}"
        if int(number or 0) >= (count := torch.cuda.device_count()):
            raise UserError(f"There is no {name}: the GPUs here are numbered 0 to {count - 1}.")
        if not torch.version.hip and (cause := nvidia.why_unusable(name)):
            raise UserError(f"{cause} Or use --device cpu.")
    if precision == "auto":
        precision = _fastest_precision(name)
    if precision == "fp16" and kind != "cuda":
        raise UserError("fp16 needs a CUDA GPU. Use --precision bf16 or fp32.")
    return Device(name, precision)


def cpu_has_bf16() -> bool:
    """Whether the instructions exist: without them, bf16 is slower than float32."""
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _is_available(kind: str) -> bool:
    if kind == "cuda":
        return torch.cuda.is_available()
    return kind == "cpu" or torch.backends.mps.is_available()


def _fastest_kind() -> str:
    kind = next(filter(_is_available, ("cuda", "mps", "cpu")))
    if kind == "cpu" and (cause := nvidia.why_unavailable()):
        note = "%s Until then the CPU is used, where the default suite is `small`, not `paper`. %s"
        logging.getLogger(__name__).warning(note, cause, "--device cpu does so without this note.")
    return kind


def _fastest_precision(name: str) -> str:
    if name.startswith("cuda"):
        return "bf16" if torch.cuda.get_device_capability(name) >= (8, 0) else "fp16"
    return "bf16" if name == "cpu" and cpu_has_bf16() else "fp32"

"""Why this PyTorch cannot use an NVIDIA GPU, and the way on."""

import os
import re
import subprocess
from dataclasses import dataclass

import torch

#: PyTorch's default CUDA build, and the compute capabilities that it has kernels for.
BUILD, CAPABILITIES = "13.2", range(75, 130)
_OLDEST_DRIVERS = {"11": 450, "12": 525, "13": 580}  # by CUDA's major version
_INDEX = "https://download.pytorch.org/whl"


@dataclass(frozen=True)
class Gpu:
    """`capability` is 70 for 7.0. Old drivers do not tell it."""

    name: str
    driver: str
    capability: int | None = None


def installed_gpus() -> list[Gpu]:
    """As the driver lists them, whether or not PyTorch can use them."""
    for fields in ("name,driver_version,compute_cap", "name,driver_version"):
        command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
        try:
            listing = subprocess.run(command, capture_output=True, text=True, timeout=20)
        except (OSError, subprocess.TimeoutExpired):
            return []
        if rows := re.findall(r"^(.+?), (\d+\.[\d.]+)(?:, (\d+)\.(\d))?", listing.stdout, re.M):
            return [Gpu(n, driver, int(a + b) if a else None) for n, driver, a, b in rows]
    return []


def hide_gpus() -> None:
    """For a process of ours on the CPU, where torch's optimisers would start CUDA all the same."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


def why_unavailable() -> str | None:
    """For when PyTorch finds no GPU. None if the machine has none, or the user hid them."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or not (gpus := installed_gpus()):
        return None
    gpu, cuda = gpus[0], torch.version.cuda
    if cuda is None:
        return (
            f"This machine has a GPU ({gpu.name}), but PyTorch {torch.__version__} is built "
            f"without CUDA. {_other_build(gpu)}"
        )
    if not _drives(gpu, cuda):
        cause = (
            f"The driver of the {gpu.name}, {gpu.driver}, is too old for PyTorch "
            f"{torch.__version__}: CUDA {cuda} needs driver {_oldest_driver(cuda)} or later."
        )
        return f"{cause} {'Update the driver.' if _is_served(gpu) else _other_build(gpu)}"
    return (
        f"This machine has a GPU ({gpu.name}, driver {gpu.driver}), but CUDA does not start. "
        "Check CUDA_VISIBLE_DEVICES, and that this container or job was given the GPU."
    )


def why_unusable(device: str) -> str | None:
    """For a GPU that PyTorch lists: it lists even one on which every kernel would fail."""
    try:
        major, minor = torch.cuda.get_device_capability(device)
    except RuntimeError as error:
        return why_unavailable() or f"CUDA does not start: {error}"
    capability = 10 * major + minor
    built = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    # A binary (sm) serves its own generation. The driver compiles PTX (compute) for any later one.
    if not built or any(
        int(code) <= capability and (kind == "compute" or int(code) // 10 == major)
        for kind, code in built
    ):
        return None
    driver = next((gpu.driver for gpu in installed_gpus()), "")
    gpu = Gpu(torch.cuda.get_device_name(device), driver, capability)
    return (
        f"PyTorch {torch.__version__} has no kernels for the {gpu.name}, whose compute "
        f"capability is {major}.{minor}. {_other_build(gpu)}"
    )


def _other_build(gpu: Gpu) -> str:
    if not _is_served(gpu):
        return "This GPU needs another PyTorch than the default, such as one built from source."
    # Without the tag, pip would take the installed build for the one that is asked for.
    tag, release = f"cu{BUILD.replace('.', '')}", torch.__version__.partition("+")[0]
    install = f"`pip install torch=={release}+{tag} --index-url {_INDEX}/{tag}`."
    if _drives(gpu, BUILD):
        return f"Run {install}"
    return f"Update the driver to {_oldest_driver(BUILD)} or later, and run {install}"


def _is_served(gpu: Gpu) -> bool:
    return gpu.capability is None or gpu.capability in CAPABILITIES


def _oldest_driver(cuda: str) -> int:
    return _OLDEST_DRIVERS.get(cuda.partition(".")[0], 0)


def _drives(gpu: Gpu, cuda: str) -> bool:
    return not gpu.driver or int(gpu.driver.partition(".")[0]) >= _oldest_driver(cuda)

"""The devices that torch can use on this machine."""

import logging
import warnings
from functools import cache

import torch

from privlens.core.errors import PrivlensError
from privlens.vision.full_memory import IS_FULL, is_out_of_memory

GPU_ADVICE = (
    "The default build of torch needs NVIDIA's driver 580 or later, and a card from 2018 or later. "
    "Update the driver, or install torch 2.14's build for CUDA 12.6 (pytorch.org/get-started)"
)
BFLOAT16 = ("avx512_bf16", "amx_bf16")
log = logging.getLogger(__name__)


def usable(wanted: str) -> list[str]:
    """The devices that a value of `inference.device` stands for."""
    if wanted == "cpu":  # without asking any GPU
        return ["cpu"]
    listed = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    asked = [name for name in listed if wanted in ("auto", "cuda", name)]
    faults = {name: fault for name in asked if (fault := _fault_of(name))}
    gpus = [name for name in listed if name not in faults]
    if faults:
        name, fault = min(faults.items())
        if wanted != "auto" and len(faults) == len(asked):
            raise PrivlensError(f"{name} cannot be used: {fault}")
        for name, fault in faults.items():
            _warn_once(f"{name} is not used: {fault}")
    available = [*gpus, "mps", "cpu"] if torch.backends.mps.is_available() else [*gpus, "cpu"]
    names = {"auto": gpus or available[:1], "cuda": gpus}.get(wanted, [wanted])
    if not names or names[0] not in available:
        raise PrivlensError(
            f"inference.device is '{wanted}', but this machine has {', '.join(available)}"
        )
    return names


def fastest_precision(device: str) -> str:
    if device.startswith("cuda"):  # float16 is faster only with tensor cores
        return "float16" if torch.cuda.get_device_capability(device) >= (7, 0) else "float32"
    # Without these instructions bfloat16 is emulated, and slower.
    native = device == "cpu" and any(map(torch.cpu.get_capabilities().get, BFLOAT16))
    return "bfloat16" if native else "float32"


def _fault_of(gpu: str) -> str:
    """The driver lists cards that torch cannot use. Only a computation shows which."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=gpu).add(1).item()
    except Exception as error:  # each layer, from the driver up, has errors of its own
        cause = str(error).partition("\n")[0].partition(". ")[0] or type(error).__name__
        return IS_FULL if is_out_of_memory(error) else f"{cause}. {GPU_ADVICE}"
    return ""


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)

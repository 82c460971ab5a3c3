"""Where networks run, and at what precision."""

import logging
import warnings
from dataclasses import dataclass
from functools import cache

import torch

from privlens.core.errors import PrivlensError
from privlens.settings.vision import InferenceSettings

GPU_ADVICE = (
    "The default build of torch needs NVIDIA's driver 580 or later, and a card from 2018 or later. "
    "Update the driver, or install torch 2.14's build for CUDA 12.6 (pytorch.org/get-started)"
)
log = logging.getLogger(__name__)


class NotFinite(PrivlensError):
    def __init__(self) -> None:
        super().__init__("a network returned NaN, even in float32. Are its weights damaged?")


def finite(output: torch.Tensor) -> torch.Tensor:
    """NaN passes no threshold, so unchecked it would read as a photo with nothing in it."""
    if not output.sum(dtype=torch.float32).isfinite():  # much faster than checking each value
        raise NotFinite
    return output


@dataclass(frozen=True)
class Placement:
    device: torch.device
    dtype: torch.dtype
    is_automatic: bool = False  # the precision was not asked for

    @property
    def is_float32_on_cpu(self) -> bool:
        return self.device.type == "cpu" and self.dtype == torch.float32

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    def send(self, pixels: torch.Tensor) -> torch.Tensor:
        """(photos, 3, height, width), from the CPU."""
        if self.device.type == "cuda":
            pixels = pixels.pin_memory().to(self.device, non_blocking=True)
        return pixels.to(self.device, self.dtype, memory_format=torch.channels_last)

    def host(self, network: torch.nn.Module) -> torch.nn.Module:
        # `requires_grad` stays on: without it, attention copies its weights once per token.
        network = network.eval().to(self.device, self.dtype)
        return network.to(memory_format=torch.channels_last)


def placements(settings: InferenceSettings) -> list[Placement]:
    """One for each device to be used. `auto` and `cuda` take every GPU that works."""
    listed = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    asked = [name for name in listed if settings.device in ("auto", "cuda", name)]
    faults = {name: fault for name in asked if (fault := _fault_of(name))}
    gpus = [name for name in listed if name not in faults]
    if faults:
        name, fault = min(faults.items())
        if settings.device != "auto" and len(faults) == len(asked):
            raise PrivlensError(f"{name} cannot be used: {fault}. {GPU_ADVICE}")
        _warn_once(f"{name} is not used: {fault}. {GPU_ADVICE}")
    available = [*gpus, *["mps"] * torch.backends.mps.is_available(), "cpu"]
    names = {"auto": gpus or available[:1], "cuda": gpus}.get(settings.device, [settings.device])
    if not names or names[0] not in available:
        raise PrivlensError(
            f"inference.device is '{settings.device}', but this machine has {', '.join(available)}"
        )
    devices, precision = map(torch.device, names), settings.precision
    return [Placement(d, _dtype(d, precision), precision == "auto") for d in devices]


def _fault_of(gpu: str) -> str:
    """The driver lists cards that torch cannot use. Only a computation shows which."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=gpu).add(1).item()
    except Exception as error:  # each layer, from the driver up, has errors of its own
        return str(error).partition("\n")[0].partition(". ")[0] or type(error).__name__
    return ""


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def _dtype(device: torch.device, precision: str) -> torch.dtype:
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":  # float16 is faster only with tensor cores
        return (
            torch.float16 if torch.cuda.get_device_capability(device) >= (7, 0) else torch.float32
        )
    # Without these instructions bfloat16 is emulated, and slower.
    native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if device.type == "cpu" and native else torch.float32

"""Where networks run, and at what precision."""

from dataclasses import dataclass

import torch

from privlens.errors import PrivlensError
from privlens.settings.sections import InferenceSettings


@dataclass(frozen=True)
class Placement:
    device: torch.device
    dtype: torch.dtype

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
    """One for each device to be used. `auto` and `cuda` take every visible GPU."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = [*gpus, *["mps"] * torch.backends.mps.is_available(), "cpu"]
    names = {"auto": gpus or available[:1], "cuda": gpus}.get(settings.device, [settings.device])
    if not names or names[0] not in available:
        raise PrivlensError(
            f"inference.device is '{settings.device}', but this machine has {', '.join(available)}"
        )
    devices = map(torch.device, names)
    return [Placement(device, _dtype(device, settings.precision)) for device in devices]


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

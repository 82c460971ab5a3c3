"""Where a network runs, and how. Importing this does not import torch."""

import sys
from dataclasses import dataclass
from pathlib import Path

from privlens.core.errors import PrivlensError
from privlens.settings.vision import InferenceSettings

GPU_DRIVERS = ("/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg", "/dev/kfd")  # WSL's, AMD's
EXPORTED_PRECISIONS = {"auto": "int8", "float32": "float32"}


class NotFinite(PrivlensError):
    def __init__(self) -> None:
        super().__init__("a network returned NaN, even in float32. Are its weights damaged?")


@dataclass(frozen=True)
class Placement:
    device: str  # as torch names it
    precision: str
    is_automatic: bool = False  # the precision was not asked for
    is_exported: bool = False  # it runs in ONNX Runtime, and not in torch

    def in_float32(self) -> "Placement":
        return Placement(self.device, "float32")


def exported_placement(settings: InferenceSettings) -> Placement | None:
    """None where torch has to run: on a GPU, and in 16 bits."""
    has_no_gpu = sys.platform == "linux" and not any(Path(name).exists() for name in GPU_DRIVERS)
    is_surely_cpu = settings.device == "cpu" or (settings.device == "auto" and has_no_gpu)
    if not is_surely_cpu and torch_placements(settings)[0].device != "cpu":
        return None
    if settings.precision not in EXPORTED_PRECISIONS:
        return None
    return Placement("cpu", EXPORTED_PRECISIONS[settings.precision], is_exported=True)


def torch_placements(settings: InferenceSettings) -> list[Placement]:
    """One for each device to be used. `auto` and `cuda` take every GPU that works."""
    from privlens.vision import devices

    if settings.precision != "auto":
        return [Placement(name, settings.precision) for name in devices.usable(settings.device)]
    return [
        Placement(name, devices.fastest_precision(name), is_automatic=True)
        for name in devices.usable(settings.device)
    ]

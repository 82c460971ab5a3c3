"""Whether the exports are to run, if possible without importing torch to find out."""

import re
from pathlib import Path

from privlens.settings.vision import InferenceSettings

CPU_INFO = Path("/proc/cpuinfo")
GPU_DRIVERS = ("/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg", "/dev/kfd")  # WSL's, AMD's


def is_float32_on_cpu(settings: InferenceSettings) -> bool:
    """What `devices.placements` would choose."""
    has_no_gpu = CPU_INFO.exists() and not any(Path(driver).exists() for driver in GPU_DRIVERS)
    if settings.device == "cpu" or (settings.device == "auto" and has_no_gpu):
        if settings.precision != "auto":
            return settings.precision == "float32"
        if CPU_INFO.exists():
            return not re.search(r"\b(avx512|amx)_bf16\b", CPU_INFO.read_text())
    from privlens.vision.devices import placements

    return placements(settings)[0].is_float32_on_cpu

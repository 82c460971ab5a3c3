"""Whether the exports are to run, if possible without importing torch to find out."""

import sys
from pathlib import Path

from privlens.settings.vision import InferenceSettings

GPU_DRIVERS = ("/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg", "/dev/kfd")  # WSL's, AMD's
CPU_INFO = Path("/proc/cpuinfo")
EXPORTS = {"auto": "int8", "float32": "float32"}


def export_precision(settings: InferenceSettings) -> str | None:
    """None where torch has to run: on a GPU, and in 16 bits."""
    has_no_gpu = sys.platform == "linux" and not any(Path(name).exists() for name in GPU_DRIVERS)
    if settings.device != "cpu" and not (settings.device == "auto" and has_no_gpu):
        from privlens.vision.devices import placements

        if placements(settings)[0].device.type != "cpu":
            return None
    return EXPORTS.get(settings.precision)


def transformer_precision(precision: str) -> str:
    """On x86 without VNNI, 8 bits still speed up a ResNet, but slow a transformer down."""
    features = set(CPU_INFO.read_text().split()) if CPU_INFO.exists() else set()
    lacks_vnni = "sse2" in features and not features & {"avx512_vnni", "avx_vnni"}
    return "float32" if lacks_vnni else precision

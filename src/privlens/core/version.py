"""The package's version, and those of the libraries that shape its results."""

import platform
import sys

__version__ = "0.3.0"
LIBRARIES = ("torch", "captum", "sklearn", "transformers", "ultralytics", "onnxruntime", "PIL")


def loaded_versions() -> dict[str, str]:
    """Of privlens, Python, and each library that this process has imported."""
    loaded = {name: str(sys.modules[name].__version__) for name in LIBRARIES if name in sys.modules}
    return {"privlens": __version__, "Python": platform.python_version(), **loaded}

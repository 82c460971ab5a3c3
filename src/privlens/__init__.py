"""Classify photos as private or public from what they show, and explain why.

The public Python interface is what this module exports (docs/python.md). Everything else may
change. Importing it is quick: torch and pandas are loaded by the names that need them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from privlens.api.cleaning import clean
from privlens.api.scanning import Scanner, scan
from privlens.core.errors import PrivlensError
from privlens.core.version import __version__
from privlens.scanning.results import Finding, ScanResult
from privlens.sharing.results import CleanResult

if TYPE_CHECKING:
    from privlens.api.model import Model, load_model
    from privlens.api.tables import evaluate, load_features, load_results
    from privlens.models.base import Classifier
    from privlens.models.network import Network

__all__ = [
    "Classifier",
    "CleanResult",
    "Finding",
    "Model",
    "Network",
    "PrivlensError",
    "ScanResult",
    "Scanner",
    "__version__",
    "clean",
    "evaluate",
    "load_features",
    "load_model",
    "load_results",
    "scan",
]
_LOADED_ON_USE = {
    "Classifier": "models.base",
    "Network": "models.network",
    "Model": "api.model",
    "load_model": "api.model",
    "evaluate": "api.tables",
    "load_features": "api.tables",
    "load_results": "api.tables",
}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module 'privlens' has no attribute '{name}'")
    return getattr(import_module(f"privlens.{_LOADED_ON_USE[name]}"), name)


def __dir__() -> list[str]:
    return __all__

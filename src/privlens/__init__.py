"""Classify photos as private or public from what they show, and explain why.

The public Python interface is what this module exports. Everything else may change.
"""

from privlens.errors import PrivlensError
from privlens.scanning.api import ScanResult, scan

__all__ = ["PrivlensError", "ScanResult", "__version__", "scan"]
__version__ = "0.1.0"

"""What the fork server imports. No stage: a job must load the code that its recipe hashes."""

import gc
from importlib import import_module

from privlens.core.machine import hide_gpus, prepare_imports

LIBRARIES = (
    "torch",
    "captum.attr",
    "pyarrow.parquet",
    "pyarrow.pandas_compat",
    "scipy.sparse",
    "scipy.special",
    "snakemake.cli",
)

prepare_imports()
hide_gpus()
for library in LIBRARIES:
    import_module(library)
gc.freeze()

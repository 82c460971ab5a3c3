"""What the fork server imports. No stage: a job must load the code that its recipe hashes."""

import gc
from importlib import import_module

from privlens.pipeline.importing import prepare_imports

LIBRARIES = ("torch", "captum.attr", "pyarrow.parquet", "pyarrow.pandas_compat", "snakemake.cli")

prepare_imports()
torch, *_ = map(import_module, LIBRARIES)
torch.optim.Adam([torch.zeros(1)])  # the first optimiser imports torch's compiler
gc.freeze()

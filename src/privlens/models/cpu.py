"""Sets a process up for the classifiers, whose work is many steps on small tensors."""

import torch

from privlens.core.machine import reuse_freed_memory


def prepare_cpu() -> None:
    # The same seed then gives the same bytes, and models this small gain nothing from more.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # saturated gates would slow every step down
    reuse_freed_memory()

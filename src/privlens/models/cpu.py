"""Sets a process up for the classifiers, whose work is many steps on small tensors."""

import torch


def prepare_cpu() -> None:
    # The same seed then gives the same bytes, and models this small gain nothing from more.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # saturated gates would slow every step down
    # After freeing a block this large, glibc reuses memory instead of asking the system for fresh
    # pages at every step (mallopt(3), M_MMAP_THRESHOLD).
    bytes(31 * 2**20)

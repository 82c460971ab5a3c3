"""Keeps the C allocator from asking the system for fresh pages for every tensor."""


def reuse_freed_memory() -> None:
    # Once a block this large is freed, glibc recycles smaller ones (mallopt(3), M_MMAP_THRESHOLD).
    bytes(31 * 2**20)

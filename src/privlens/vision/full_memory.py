"""A GPU whose memory is full."""

IS_FULL = "its memory is full"


def is_out_of_memory(error: Exception) -> bool:
    """MPS, and CUDA before its first tensor, have no class of error for this."""
    return type(error).__name__ == "OutOfMemoryError" or "out of memory" in str(error)

"""From a box to the outline of what is in it, with SAM 2.1."""

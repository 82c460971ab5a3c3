"""Getting photos onto the disk, and recording why any could not be had."""

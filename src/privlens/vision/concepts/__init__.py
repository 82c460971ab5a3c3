"""Zero-shot scores for named concepts, from SigLIP 2: a second feature source beside objects."""

"""What the classifiers are given: features per photo, their vocabulary, and the splits."""

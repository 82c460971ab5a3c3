"""The finders that look at photos, for objects, concepts and text, and the runner of them all."""

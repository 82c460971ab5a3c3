"""OWL-ViT, which finds boxes for any words. Detectors and the finder of faces build on it."""

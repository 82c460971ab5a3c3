"""Scanning with a model that the pipeline has trained. Only this part needs torch."""

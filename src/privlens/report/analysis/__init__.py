"""Computes every number of the report. Nothing here formats or draws."""

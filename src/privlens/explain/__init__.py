"""Attributions of the private probability to objects, and checks on them."""

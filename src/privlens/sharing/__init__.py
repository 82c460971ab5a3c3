"""Copies to share: what the machine proposes, what the user decides, and the folder."""

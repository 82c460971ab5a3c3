"""Copies to share: plan what to cover, paint it, verify the copy, and write it."""

"""The classifiers, each in its plain form, and their training. `fast/` holds tuned equals."""

"""The classifiers. `base` is their interface; `registry.MODELS` lists them."""

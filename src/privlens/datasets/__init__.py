"""Datasets. Each module has `load(settings, context) -> Dataset`. Those that come with detections
also have `read_detections(settings, photos, context) -> Ready`, and those that make or unpack
their own photos have `make_photos(settings, context)`."""

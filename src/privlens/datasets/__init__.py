"""Datasets. Each module has `load(settings, context) -> Dataset`. Those that come with detections
also have `read_detections(settings, photos, context) -> Ready`. Those that compose or unpack their
photos, or download their detections, do so in `fetch(settings, context)`."""

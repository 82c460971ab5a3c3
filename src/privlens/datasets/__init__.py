"""Datasets. Each module has `load(job, settings) -> Dataset`, and those that come with
detections also have `read_detections(job, settings, photos) -> Ready`."""

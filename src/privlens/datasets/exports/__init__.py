"""Ready detections as detectors and labelling tools export them: a reader per format."""

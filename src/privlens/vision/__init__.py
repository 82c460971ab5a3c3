"""The networks that look at photos: devices, object detectors and concepts."""

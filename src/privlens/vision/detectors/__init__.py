"""Object detectors: Ultralytics', the hub's and users' own, behind one interface."""

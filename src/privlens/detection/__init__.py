"""Object detectors behind one interface, and the stage that runs them."""

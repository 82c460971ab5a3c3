"""Networks on a processor, through ONNX Runtime: it is faster there than torch, and starts in a
fraction of the time. Each is exported once, on the user's machine."""

"""What detectors and the concept encoder share: devices, weights, batches and shards."""

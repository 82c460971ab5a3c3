"""What a scan prints and writes."""

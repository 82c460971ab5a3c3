"""`privlens scan`: a verdict with reasons for any photo, outside any workspace."""

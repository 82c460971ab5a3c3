"""The Python interface for notebooks. `privlens` exports its names."""

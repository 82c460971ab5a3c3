"""The Python interface. `privlens` exports its names."""

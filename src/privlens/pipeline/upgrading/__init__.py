"""`privlens upgrade`. Each JSON file here holds the lines that one release's `init` wrote."""

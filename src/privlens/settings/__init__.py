"""params.yaml: what each section may hold, the kinds that it may name, and reading it."""

"""params.yaml: `sections` says what it may hold, `loading` reads and checks it."""

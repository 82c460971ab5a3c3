# Snakemake reads this profile by itself.
cores: all
scheduler: greedy
force-use-threads: true # `run:` rules start their own process; they need no second Snakemake

# Receipts say which of privlens's jobs run (docs/development.md). These are for your own rules.
# The trigger `input` is left out, since a job's inputs may not all have been pulled.
rerun-triggers: [mtime, params, code]
rerun-incomplete: true

# The Snakefile takes a lock that ends with its process; Snakemake's would outlive kill -9.
nolock: true

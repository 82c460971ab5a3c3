# Snakemake reads this profile by itself.
cores: all
scheduler: greedy
force-use-threads: true # `run:` rules start their own process; they need no second Snakemake

# Receipts decide what runs, and say so through file times (docs/architecture.md).
# Snakemake's own records do not travel with git or DVC, so none are kept.
rerun-triggers: [mtime]
drop-metadata: true
max-checksum-file-size: 0
ignore-incomplete: true

# The Snakefile takes a lock that ends with its process; Snakemake's would outlive kill -9.
nolock: true

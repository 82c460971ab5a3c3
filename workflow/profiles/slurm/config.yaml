# snakemake --profile workflow/profiles/slurm --cores 256
# Without --cores, no job gets more threads than the login node has.
# Add your partition and account under default-resources (slurm_partition, slurm_account).
executor: slurm
jobs: 32
latency-wait: 60

# For your own rules. Those of privlens state theirs, and `set-resources` overrides them.
default-resources:
  mem_mb: 2000
  runtime: 10 # minutes

set-threads:
  detect_objects: 8
  embed_photos: 8
  read_text: 8
  explain_on_pixels: 8

# These take seconds each, less than a queue's wait, so four models share one submission.
groups:
  train_model: models
  explain_model: models
group-components:
  models: 4

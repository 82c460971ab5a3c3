"""A file per Snakemake rule. Each declares:

- `FOLDER`, `OUTPUTS` and `LOG`: what it writes.
- `Reads`, and `reads(settings)` that fills it: every setting, earlier file and plug-in it uses.
- `run(job)`, which is handed `job.reads` and no other setting.

Some add `check(reads)`, which refuses a plug-in's wrong settings before any job starts;
`borrowed(reads)`, the files of other datasets that they read;
and `KEEPS_PREVIOUS`, to be given their last outputs. Those that look at photos have `SHARDS` and
`shard_key`, by which their results are stored per photo, and `RESULTS` for their code's hash.
With `OUTDATED_WILL_DO`, a new `RESULTS` applies only to the photos that are on disk.

The recipe that decides whether a stage runs again is made from its `Reads` and its code, so what
a stage can read cannot go stale. Snakemake imports these files at every start, which is why each
imports pandas, torch and all that needs them inside `run`.
"""

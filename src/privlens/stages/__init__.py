"""A file per rule of workflow/rules/. Each has:

- `Reads`: every setting and plug-in that it uses. The job is handed these and no others.
- `reads(settings, **wildcards)`, which fills that in, or gives None if there is no such job.
- `run(job)`, which gets the paths of its inputs and outputs from its rule, through `job`.
- `STAGE`, which names those two functions.

A job runs again when its `Reads`, its code or its files change. Those that look at photos have a
constant `RESULTS` in the place of their code's hash. Snakemake imports these files at every start,
which is why each imports pandas, torch and all that needs them inside `run`.
"""

"""What the fork server imports. No stage: a job must load the code that its recipe hashes."""

from privlens.pipeline.importing import import_for_job

LIBRARIES = ("torch", "captum.attr", "pyarrow.parquet", "pyarrow.pandas_compat", "snakemake.cli")

for library in LIBRARIES:
    import_for_job(library)

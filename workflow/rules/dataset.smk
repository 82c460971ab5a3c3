rule list_photos:
    """Lists a dataset's photos with their labels, from your files or a published archive."""
    input:
        checked("list_photos"),
    output:
        labels=update("data/dataset/{dataset}/labels.parquet"),
        flagged=update("data/dataset/{dataset}/flagged.parquet"),
        receipt=update("data/dataset/{dataset}/receipt.json"),
        # Where a dataset has them, also own, tags, groups, judgements and subgroups.parquet.
    log:
        "logs/{dataset}/dataset.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule dataset:
    """Stops after the photos are listed."""
    input:
        selected(each_dataset("data/dataset/{dataset}/labels.parquet")),

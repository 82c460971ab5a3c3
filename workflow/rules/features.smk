rule build_features:
    """Splits the photos, and gives each a count and a confidence for every category."""
    input:
        checked(
            "build_features",
            labels="data/dataset/{dataset}/labels.parquet",
            flagged="data/dataset/{dataset}/flagged.parquet",
            detections="data/detect/{dataset}/objects/detections.parquet",
            examined="data/detect/{dataset}/objects/examined.parquet",
            concepts=each_dataset("data/detect/{dataset}/concepts/concepts.parquet", "uses_concepts"),
            text=each_dataset("data/detect/{dataset}/text/read.parquet", "uses_text"),
            searched=each_dataset("data/detect/{dataset}/text/searched.parquet", "uses_text"),
            origins_splits=of_the_origin("data/features/{dataset}/photos.parquet"),
        ),
    params:
        appearances="data/download/{dataset}/appearances.parquet",
        own="data/dataset/{dataset}/own.parquet",
        tags="data/dataset/{dataset}/tags.parquet",
        groups="data/dataset/{dataset}/groups.parquet",
        judgements="data/dataset/{dataset}/judgements.parquet",
        subgroups="data/dataset/{dataset}/subgroups.parquet",
    output:
        features=update("data/features/{dataset}/features.parquet"),
        photos=update("data/features/{dataset}/photos.parquet"),
        boxes=update("data/features/{dataset}/boxes.parquet"),
        embeddings=update("data/features/{dataset}/embeddings.parquet"),
        flagged=update("data/features/{dataset}/flagged.parquet"),
        regions=update("data/features/{dataset}/regions.parquet"),
        receipt=update("data/features/{dataset}/receipt.json"),
        # Where a dataset has them, also judgements and subgroups.parquet.
    log:
        "logs/{dataset}/features.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule features:
    """Stops after the features are built."""
    input:
        selected(each_dataset("data/features/{dataset}/features.parquet")),

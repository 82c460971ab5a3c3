rule train_model:
    """Trains one row of Table 1 with one seed, on each fold, and applies it to every photo."""
    input:
        checked(
            "train_model",
            features="data/features/{dataset}/features.parquet",
            photos="data/features/{dataset}/photos.parquet",
            boxes=if_given("boxes", "data/features/{dataset}/boxes.parquet"),
            embeddings=if_given("embedding", "data/features/{dataset}/embeddings.parquet"),
            trained=weights_trained_here,
        ),
    params:
        judgements="data/features/{dataset}/judgements.parquet",
        subgroups="data/features/{dataset}/subgroups.parquet",
    output:
        weights=update("data/train/{dataset}/{model}/{run}/weights.safetensors"),
        predictions=update("data/train/{dataset}/{model}/{run}/predictions.parquet"),
        receipt=update("data/train/{dataset}/{model}/{run}/receipt.json"),
        # For some rows, also losses, tried and judged.parquet.
    log:
        "logs/{dataset}/train/{model}.{run}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule train:
    """Stops after every row is trained."""
    input:
        selected(each_run("data/train/{dataset}/{model}/{run}/predictions.parquet")),

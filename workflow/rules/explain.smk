rule explain_model:
    """Explains one trained model's verdicts, and checks the explainers."""
    input:
        checked(
            "explain_model",
            features="data/features/{dataset}/features.parquet",
            photos="data/features/{dataset}/photos.parquet",
            boxes=if_given("boxes", "data/features/{dataset}/boxes.parquet"),
            weights="data/train/{dataset}/{model}/{run}/weights.safetensors",
        ),
    output:
        attributions=update("data/explain/{dataset}/{model}/{run}/attributions.parquet"),
        explained=update("data/explain/{dataset}/{model}/{run}/explained.parquet"),
        receipt=update("data/explain/{dataset}/{model}/{run}/receipt.json"),
        # For a row that is given boxes, also box_scores.parquet.
    log:
        "logs/{dataset}/explain/{model}.{run}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule explain_on_pixels:
    """Tests the headline's explanations by removing objects from the photos."""
    input:
        checked(
            "explain_on_pixels",
            located="data/download/{dataset}/located.parquet",
            features="data/features/{dataset}/features.parquet",
            photos="data/features/{dataset}/photos.parquet",
            boxes="data/features/{dataset}/boxes.parquet",
            weights=of_the_headline("data/train/{dataset}/{model}/{run}/weights.safetensors"),
            predictions=of_the_headline("data/train/{dataset}/{model}/{run}/predictions.parquet"),
            attributions=of_the_headline("data/explain/{dataset}/{model}/{run}/attributions.parquet"),
        ),
    params:
        box_scores=of_the_headline("data/explain/{dataset}/{model}/{run}/box_scores.parquet"),
    output:
        removals=update("data/explain/{dataset}/_on_pixels/removals.parquet"),
        receipt=update("data/explain/{dataset}/_on_pixels/receipt.json"),
    log:
        "logs/{dataset}/on_pixels.log",
    threads: 16
    resources:
        mem_mb=8000,
        runtime=120,
        gpu=GPUS,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule explain:
    """Stops after every row is explained."""
    input:
        selected(each_run("data/explain/{dataset}/{model}/{run}/explained.parquet")),
        selected(each_dataset("data/explain/{dataset}/_on_pixels/removals.parquet", "explains_on_pixels")),

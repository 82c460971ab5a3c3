DETECTED_HERE = {name for name in settings.datasets if settings.for_dataset(name).detector}


rule download:
    """Finds or fetches each photo, unless all that is wanted of it is stored already."""
    input:
        checked(
            "download",
            labels="data/dataset/{dataset}/labels.parquet",
        ),
    output:
        located=update("data/download/{dataset}/located.parquet"),
        # Ask for this marker to fetch the photos and no more. DVC does not record it.
        on_disk=update("data/download/{dataset}/on_disk"),
        receipt=update("data/download/{dataset}/receipt.json"),
        # Also appearances.parquet, with each photo's perceptual hash.
    log:
        "logs/{dataset}/download.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=240,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule detect_objects:
    """Runs the detector on the photos that it has not seen. Boxes are stored in shards/."""
    input:
        checked(
            "detect_objects",
            located="data/download/{dataset}/located.parquet",
        ),
    output:
        detections=update("data/detect/{dataset}/objects/detections.parquet"),
        examined=update("data/detect/{dataset}/objects/examined.parquet"),
        receipt=update("data/detect/{dataset}/objects/receipt.json"),
    log:
        "logs/{dataset}/detect.log",
    wildcard_constraints:
        dataset=one_of(sorted(DETECTED_HERE)),
    threads: 16
    resources:
        mem_mb=8000,
        runtime=120,
        gpu=GPUS,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule import_detections:
    """Reads detections that were made elsewhere, in the place of detect_objects."""
    input:
        checked(
            "import_detections",
            located="data/download/{dataset}/located.parquet",
        ),
    output:
        detections=update("data/detect/{dataset}/objects/detections.parquet"),
        examined=update("data/detect/{dataset}/objects/examined.parquet"),
        receipt=update("data/detect/{dataset}/objects/receipt.json"),
    log:
        "logs/{dataset}/detect.log",
    wildcard_constraints:
        dataset=one_of(sorted(settings.datasets.keys() - DETECTED_HERE)),
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule embed_photos:
    """Embeds each photo, its tiles and its objects with the image encoder."""
    input:
        checked(
            "embed_photos",
            detections="data/detect/{dataset}/objects/detections.parquet",
            examined="data/detect/{dataset}/objects/examined.parquet",
        ),
    output:
        embedded=update("data/detect/{dataset}/embeddings/embedded.parquet"),
        receipt=update("data/detect/{dataset}/embeddings/receipt.json"),
    log:
        "logs/{dataset}/embed.log",
    threads: 16
    resources:
        mem_mb=8000,
        runtime=120,
        gpu=GPUS,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule score_concepts:
    """Scores the stored embeddings against the concepts. It opens no photo."""
    input:
        checked(
            "score_concepts",
            embedded="data/detect/{dataset}/embeddings/embedded.parquet",
        ),
    output:
        concepts=update("data/detect/{dataset}/concepts/concepts.parquet"),
        receipt=update("data/detect/{dataset}/concepts/receipt.json"),
    log:
        "logs/{dataset}/concepts.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule read_text:
    """Finds the text and codes in each photo. It stores their places, and not their words."""
    input:
        checked(
            "read_text",
            detections="data/detect/{dataset}/objects/detections.parquet",
            examined="data/detect/{dataset}/objects/examined.parquet",
        ),
    output:
        read=update("data/detect/{dataset}/text/read.parquet"),
        searched=update("data/detect/{dataset}/text/searched.parquet"),
        receipt=update("data/detect/{dataset}/text/receipt.json"),
    log:
        "logs/{dataset}/text.log",
    threads: 16
    resources:
        mem_mb=8000,
        runtime=240,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule detect:
    """Stops after all that looks at photos."""
    input:
        selected(each_dataset("data/detect/{dataset}/objects/detections.parquet")),
        selected(each_dataset("data/detect/{dataset}/concepts/concepts.parquet", "uses_concepts")),
        selected(each_dataset("data/detect/{dataset}/text/read.parquet", "uses_text")),


rule prefetch:
    """Fetches all that the settings need from the internet, so that no later job does."""
    localrule: True
    input:
        selected(each_dataset("data/download/{dataset}/on_disk")),
        selected(of_the_origin("data/download/{dataset}/on_disk")),
    log:
        "logs/prefetch.log",
    run:
        prefetch.run(settings, log[0])

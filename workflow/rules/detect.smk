rule download:
    input:
        rules.list_photos.output.labels,
    output:
        located="data/download/{dataset}/located.parquet",
        # Not versioned: a clone fetches photos only when a job needs their pixels.
        on_disk="data/download/{dataset}/on_disk",
    log:
        "logs/{dataset}/download.log",
    shell:
        call("download")


DETECTED = {
    "detections": "data/detect/{dataset}/objects/detections.parquet",
    "examined": "data/detect/{dataset}/objects/examined.parquet",
}

if settings.detector:

    rule detect_objects:
        input:
            rules.download.output,
        output:
            **DETECTED,
        log:
            "logs/{dataset}/detect.log",
        threads: 16
        shell:
            call("detect_objects")

else:

    rule import_detections:
        input:
            rules.download.output.located,
        output:
            **DETECTED,
        log:
            "logs/{dataset}/detect.log",
        shell:
            call("import_detections")


rule embed_photos:
    input:
        rules.download.output.on_disk,
        **DETECTED,
    output:
        "data/detect/{dataset}/embeddings/embedded.parquet",
    log:
        "logs/{dataset}/embed.log",
    threads: 16
    shell:
        call("embed_photos")


rule score_concepts:
    input:
        rules.embed_photos.output,
    output:
        "data/detect/{dataset}/concepts/concepts.parquet",
    log:
        "logs/{dataset}/concepts.log",
    shell:
        call("score_concepts")


SEEN = [*DETECTED.values(), *(rules.score_concepts.output if settings.uses_concepts else [])]


rule detect:
    input:
        selected([rules.download.output.located, *SEEN]),

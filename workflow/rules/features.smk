rule build_features:
    input:
        rules.list_photos.output,
        SEEN,
    output:
        features="data/features/{dataset}/features.parquet",
        photos="data/features/{dataset}/photos.parquet",
        boxes="data/features/{dataset}/boxes.parquet",
        embeddings="data/features/{dataset}/embeddings.parquet",
        flagged="data/features/{dataset}/flagged.parquet",
    log:
        "logs/{dataset}/features.log",
    shell:
        call("build_features")


rule features:
    input:
        selected(rules.build_features.output),

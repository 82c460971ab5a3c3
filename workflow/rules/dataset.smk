rule list_photos:
    input:
        "params.yaml",
    output:
        labels="data/dataset/{dataset}/labels.parquet",
        flagged="data/dataset/{dataset}/flagged.parquet",
    log:
        "logs/{dataset}/dataset.log",
    shell:
        call("list_photos")


rule dataset:
    input:
        selected(rules.list_photos.output),

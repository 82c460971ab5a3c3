rule train_model:
    input:
        rules.build_features.output,
    output:
        weights="data/train/{dataset}/{model}/{run}/weights.safetensors",
        predictions="data/train/{dataset}/{model}/{run}/predictions.parquet",
    log:
        "logs/{dataset}/train/{model}.{run}.log",
    run:
        run_forked("train_model", wildcards, input, output, log)


rule train:
    input:
        every_run(rules.train_model.output),

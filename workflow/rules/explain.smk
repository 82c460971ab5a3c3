rule explain_model:
    input:
        rules.build_features.output,
        rules.train_model.output.weights,
    output:
        attributions="data/explain/{dataset}/{model}/{run}/attributions.parquet",
        explained="data/explain/{dataset}/{model}/{run}/explained.parquet",
    log:
        "logs/{dataset}/explain/{model}.{run}.log",
    run:
        run_forked("explain_model", wildcards, input, output, log)


rule explain:
    input:
        every_run(rules.explain_model.output),

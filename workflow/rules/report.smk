rule write_report:
    input:
        rules.build_features.output,
        every_run(rules.train_model.output.predictions),
        rules.explain.input,
    output:
        "reports/{dataset}/metrics.json",
        "reports/{dataset}/index.html",
        multiext("reports/{dataset}/table1", ".csv", ".md", ".tex"),
        multiext("reports/{dataset}/figure2", ".png", ".pdf"),
        multiext("reports/{dataset}/figure3", ".png", ".pdf"),
        "reports/{dataset}/people.csv",
        "reports/{dataset}/explainers.csv",
        "reports/{dataset}/predictions.parquet",
        "reports/{dataset}/attributions.parquet",
    log:
        "logs/{dataset}/report.log",
    shell:
        call("write_report")


rule report:
    input:
        selected(rules.write_report.output),

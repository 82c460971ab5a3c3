# What a report is made from. A comparison reads the same of each of its datasets.
RESULTS_OF_A_DATASET = {
    "features": each_dataset("data/features/{dataset}/features.parquet"),
    "photos": each_dataset("data/features/{dataset}/photos.parquet"),
    "boxes": each_dataset("data/features/{dataset}/boxes.parquet"),
    "flagged": each_dataset("data/features/{dataset}/flagged.parquet"),
    "regions": each_dataset("data/features/{dataset}/regions.parquet"),
    "predictions": each_run("data/train/{dataset}/{model}/{run}/predictions.parquet"),
    "explained": each_run("data/explain/{dataset}/{model}/{run}/explained.parquet"),
    "attributions": each_run("data/explain/{dataset}/{model}/{run}/attributions.parquet"),
    "removals": each_dataset("data/explain/{dataset}/_on_pixels/removals.parquet", "explains_on_pixels"),
}
DETAILS_OF_A_DATASET = {
    "judgements": each_dataset("data/features/{dataset}/judgements.parquet"),
    "subgroups": each_dataset("data/features/{dataset}/subgroups.parquet"),
    "losses": each_run("data/train/{dataset}/{model}/{run}/losses.parquet"),
    "tried": each_run("data/train/{dataset}/{model}/{run}/tried.parquet"),
    "judged": each_run("data/train/{dataset}/{model}/{run}/judged.parquet"),
    "box_scores": each_run("data/explain/{dataset}/{model}/{run}/box_scores.parquet"),
}


rule write_report:
    """Writes a dataset's tables, figures and page."""
    input:
        checked(
            "write_report",
            **RESULTS_OF_A_DATASET,
        ),
    params:
        **DETAILS_OF_A_DATASET,
    output:
        index_html=report(
            update("reports/{dataset}/index.html"),
            caption="../captions/page.rst",
            category="{dataset}",
        ),
        table1_csv=report(
            update("reports/{dataset}/table1.csv"),
            caption="../captions/table1.rst",
            category="{dataset}",
        ),
        table1_md=update("reports/{dataset}/table1.md"),
        table1_tex=update("reports/{dataset}/table1.tex"),
        table2_csv=update("reports/{dataset}/table2.csv"),
        table2_tex=update("reports/{dataset}/table2.tex"),
        figure2_png=report(
            update("reports/{dataset}/figure2.png"),
            caption="../captions/figure2.rst",
            category="{dataset}",
        ),
        figure2_pdf=update("reports/{dataset}/figure2.pdf"),
        figure3_png=report(
            update("reports/{dataset}/figure3.png"),
            caption="../captions/figure3.rst",
            category="{dataset}",
        ),
        figure3_pdf=update("reports/{dataset}/figure3.pdf"),
        metrics_json=update("reports/{dataset}/metrics.json"),
        validation_json=update("reports/{dataset}/validation.json"),
        people_csv=update("reports/{dataset}/people.csv"),
        explainers_csv=update("reports/{dataset}/explainers.csv"),
        predictions=update("reports/{dataset}/predictions.parquet"),
        attributions=update("reports/{dataset}/attributions.parquet"),
        receipt=update("reports/{dataset}/receipt.json"),
        # Also details/ and with-photos/ (docs/formats.md).
    log:
        "logs/{dataset}/report.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule report:
    """Runs all that leads to each selected dataset's report."""
    input:
        selected(each_dataset("reports/{dataset}/index.html")),

rule write_comparison:
    """Sets several datasets' results side by side, and says which findings hold in all."""
    input:
        checked(
            "write_comparison",
            pages=each_dataset("reports/{dataset}/index.html"),
            **RESULTS_OF_A_DATASET,
        ),
    params:
        **DETAILS_OF_A_DATASET,
    output:
        index_html=update("reports/{comparison}/index.html"),
        comparison_csv=report(
            update("reports/{comparison}/comparison.csv"),
            caption="../captions/comparison.rst",
            category="{comparison}",
        ),
        comparison_md=update("reports/{comparison}/comparison.md"),
        comparison_tex=update("reports/{comparison}/comparison.tex"),
        goes_by_csv=update("reports/{comparison}/goes_by.csv"),
        goes_by_png=report(
            update("reports/{comparison}/goes_by.png"),
            caption="../captions/goes_by.rst",
            category="{comparison}",
        ),
        goes_by_pdf=update("reports/{comparison}/goes_by.pdf"),
        receipt=update("reports/{comparison}/receipt.json"),
    log:
        "logs/{comparison}/compare.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=10,
    run:
        receipts.run(rule, wildcards, input, params, output, log, threads, resources)


rule compare:
    """Runs the selected comparison, if there is one."""
    input:
        [f"reports/{settings.comparison}/index.html"] if settings.comparison else [],

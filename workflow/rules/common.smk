from privlens.settings.loading import NAME



wildcard_constraints:
    dataset=settings.dataset,
    model=NAME,
    run=r"seed-\d+|fixed",


def call(function):
    """The command for one of the functions in privlens.pipeline.recipes.RULES."""
    files = "--input {input:q} --output {output:q} --log {log:q}"
    return " ".join([RUN_JOB, function, "{wildcards}", files, "--threads {threads}"])


def selected(paths):
    return expand(paths, dataset=settings.dataset)


def every_run(paths):
    return [
        path
        for model in settings.rows
        for path in expand(
            paths, dataset=settings.dataset, model=model, run=settings.runs(model)
        )
    ]

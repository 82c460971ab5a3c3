from privlens.settings.loading import NAME

# Every rule calls the function of its own name; privlens/pipeline/recipes.py lists them.
JOB = (
    RUN_JOB
    + " {rule} {wildcards} --input {input:q} --output {output:q} --log {log:q} --threads {threads}"
)


wildcard_constraints:
    dataset=settings.dataset,
    model=NAME,
    run=r"seed-\d+|fixed",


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

# Which paths the settings call for. Each function takes a path with wildcards.

from snakemake.iocontainers import Wildcards

# Set `inference.device: cpu` on a cluster without GPUs.
GPUS = 0 if settings.inference.device == "cpu" else 1


def one_of(names):
    """A pattern for a wildcard. With no names, nothing matches it."""
    return "|".join(names) or "(?!)"


def datasets_of(wildcards):
    """The settings of a job's dataset, or of each dataset in its comparison."""
    if "comparison" in wildcards.keys():
        return [settings.for_dataset(name) for name in settings.comparisons[wildcards.comparison]]
    return [settings.for_dataset(wildcards.dataset)]


def each_dataset(path, only_if=None):
    """`only_if` names a property of a dataset's settings."""
    return lambda wildcards: [
        path.format(dataset=own.dataset)
        for own in datasets_of(wildcards)
        if only_if is None or getattr(own, only_if)
    ]


def each_run(path):
    """For every row of Table 1, and every seed of a network."""
    return lambda wildcards: [
        path.format(dataset=own.dataset, model=model, run=run)
        for own in datasets_of(wildcards)
        for model in own.rows
        for run in own.runs(model)
    ]


def if_given(inputs, path):
    """Only for a row that is given these inputs."""
    return lambda wildcards: [path] if settings.models[wildcards.model].inputs == inputs else []


def of_the_headline(path):
    """For the first seed of the row of which the report says what decides."""

    def paths(wildcards):
        (own,) = datasets_of(wildcards)
        return [path.format(dataset=own.dataset, model=own.headline, run=own.runs(own.headline)[0])]

    return paths


def of_the_origin(path):
    """For the dataset whose splits this one takes, by `like`."""

    def paths(wildcards):
        origin = settings.for_dataset(wildcards.dataset).origin_of_splits
        return [path.format(dataset=origin)] if origin else []

    return paths


def weights_trained_here(wildcards):
    """For a frozen dataset, and for a row of `kind: trained` that names another dataset's row."""
    path = settings.for_dataset(wildcards.dataset).trained_here(wildcards.model, wildcards.run)
    return [path] if path else []


def selected(paths):
    """For a target: the paths of all that params.yaml or `--config` selects."""
    return [path for name in settings.selected for path in paths(Wildcards(fromdict={"dataset": name}))]

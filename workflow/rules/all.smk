# dataset → download → detect → features → train (model × seed) → explain → report → compare
# Each rule runs the file of its name in src/privlens/stages/, which declares what it reads and
# writes. docs/architecture.md explains how a rule knows that it has to run again.

from snakemake.utils import min_version

from privlens.pipeline.forked import run_forked
from privlens.pipeline.rules import Declared
from privlens.pipeline.startup import start
from privlens.pipeline.terminal import tidy_terminal
from privlens.settings.loading import NAME

min_version("9.27")

settings = start(config, workflow.is_main_process)
declared = Declared(settings, workflow)
if workflow.is_main_process:
    tidy_terminal(workflow.output_settings, settings.comparison or settings.dataset)


wildcard_constraints:
    dataset=declared.names("list_photos"),
    comparison=declared.names("write_comparison"),
    model=NAME,
    run=r"seed-\d+|fixed",


include: "dataset.smk"
include: "detect.smk"
include: "features.smk"
include: "train.smk"
include: "explain.smk"
include: "report.smk"
include: "compare.smk"

RESULTS = [*rules.features.input, *rules.train.input, *rules.explain.input, *rules.report.input]
RESULTS += rules.compare.input

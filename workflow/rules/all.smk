# dataset → download → detect → features → train (model × seed) → explain → report → compare
#
# Each rule runs the file of its name in src/privlens/stages/, and hands it the paths that it shows.
# - `checked` wraps its inputs. The job runs if the receipt among its outputs no longer holds.
# - `params` are inputs that only some jobs have, and that Snakemake therefore cannot ask for.
# - `update` leaves its outputs in place until new ones are written.

from snakemake.utils import min_version

from privlens.pipeline import prefetch
from privlens.pipeline.rules import Receipts
from privlens.pipeline.startup import start
from privlens.pipeline.terminal import tidy_terminal
from privlens.settings.study import NAME

min_version("9.27")

settings = start(config, workflow.is_main_process)
receipts = Receipts(settings, workflow)
checked = receipts.checked
if workflow.is_main_process:
    tidy_terminal(workflow.output_settings, settings.comparison or settings.dataset)


include: "common.smk"


wildcard_constraints:
    dataset=one_of(settings.datasets),
    comparison=one_of(settings.comparisons),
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


onsuccess:
    receipts.confirm()

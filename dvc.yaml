# DVC records what Snakemake makes. Each stage calls the target of its name, for every entry of
# `datasets` or `comparisons` in params.yaml. Snakemake then does only the work that is left.
# Add your own stages at the end (docs/workflow.md).
vars:
  - comparisons: {} # params.yaml need not have any
stages:
  # DVC cannot see the installed code or your own files. This notes their changes in data/recipes/.
  select:
    cmd: python -m privlens.pipeline.dvc_select
    always_changed: true
    params:
      - params.yaml:
    outs:
      - data/recipes: &kept {persist: true} # DVC would otherwise delete an output before each run
  dataset:
    foreach: ${datasets}
    do:
      cmd: snakemake dataset --config dataset=${key}
      params: ["datasets.${key}"]
      deps: ["data/recipes/${key}/dataset"]
      outs:
        - data/dataset/${key}: *kept
  detect:
    foreach: ${datasets}
    do:
      cmd: snakemake detect --config dataset=${key}
      params: ["datasets.${key}"]
      deps: ["data/dataset/${key}", "data/recipes/${key}/detect"]
      outs:
        - data/download/${key}: *kept # a list of the photos, not the photos
        - data/detect/${key}: *kept
  features:
    foreach: ${datasets}
    do:
      cmd: snakemake features --config dataset=${key}
      params: ["datasets.${key}"]
      deps: ["data/dataset/${key}", "data/detect/${key}", "data/recipes/${key}/features"]
      outs:
        - data/features/${key}: *kept
  train:
    foreach: ${datasets}
    do:
      cmd: snakemake train --config dataset=${key}
      params: [models, seeds]
      deps: ["data/features/${key}", "data/recipes/${key}/train"]
      outs:
        - data/train/${key}: *kept
  explain:
    foreach: ${datasets}
    do:
      cmd: snakemake explain --config dataset=${key}
      deps: ["data/features/${key}", "data/train/${key}", "data/recipes/${key}/explain"]
      outs:
        - data/explain/${key}: *kept
  report:
    foreach: ${datasets}
    do:
      cmd: snakemake report --config dataset=${key}
      deps:
        - data/features/${key}
        - data/train/${key}
        - data/explain/${key}
        - data/recipes/${key}/report
      outs:
        - reports/${key}/predictions.parquet: *kept
        - reports/${key}/attributions.parquet: *kept
        - reports/${key}/index.html: *kept
        - reports/${key}/figure2.png: *kept
        - reports/${key}/figure2.pdf: *kept
        - reports/${key}/figure3.pdf: *kept
        - reports/${key}/details: *kept
        # Git holds only small text.
        - reports/${key}/receipt.json: &in_git {cache: false, persist: true}
        - reports/${key}/table1.md: *in_git
        - reports/${key}/table1.tex: *in_git
        - reports/${key}/table2.csv: *in_git
        - reports/${key}/table2.tex: *in_git
        - reports/${key}/explainers.csv: *in_git
        - reports/${key}/people.csv: *in_git
        - reports/${key}/metrics.json: *in_git
      # Experiments are compared on validation, so that the test photos choose nothing.
      metrics:
        - reports/${key}/validation.json: *in_git
      plots:
        - reports/${key}/figure3.png: *kept
        - reports/${key}/table1.csv:
            cache: false
            persist: true
            template: bar_horizontal
            x: val_balanced_accuracy
            y: model
            x_label: Balanced accuracy on the validation photos
  compare:
    foreach: ${comparisons}
    do:
      cmd: snakemake compare --config comparison=${key}
      params: ["comparisons.${key}"]
      deps: ["data/recipes/${key}/compare"]
      outs:
        - reports/${key}/index.html: *kept
        - reports/${key}/goes_by.png: *kept
        - reports/${key}/goes_by.pdf: *kept
        - reports/${key}/details: *kept
        - reports/${key}/receipt.json: *in_git
        - reports/${key}/comparison.csv: *in_git
        - reports/${key}/comparison.md: *in_git
        - reports/${key}/comparison.tex: *in_git
        - reports/${key}/goes_by.csv: *in_git

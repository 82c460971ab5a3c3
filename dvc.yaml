# Each stage calls the Snakemake target of its name, which does only the work that is left.
# The DAG itself is in workflow/. `foreach` gives each dataset its own entries in dvc.lock.
stages:
  dataset:
    foreach: ["${dataset}"]
    do:
      cmd: python -m privlens.pipeline.dvc_recipes --start
      # Only the workflow knows where a dataset's files and the package's code are.
      always_changed: true
      params: [dataset]
      outs:
        - data/dataset/${item}: &kept {persist: true}
        - data/recipes/${item}: *kept
  detect:
    foreach: ["${dataset}"]
    do:
      cmd: snakemake detect
      deps: ["data/dataset/${item}", "data/recipes/${item}/detect"]
      params: ["datasets.${item}"]
      outs:
        - data/download/${item}: *kept # a list of the photos, not the photos
        - data/detect/${item}: *kept
  features:
    foreach: ["${dataset}"]
    do:
      cmd: snakemake features
      deps: ["data/dataset/${item}", "data/detect/${item}", "data/recipes/${item}/features"]
      params: ["datasets.${item}"]
      outs:
        - data/features/${item}: *kept
  train:
    foreach: ["${dataset}"]
    do:
      cmd: snakemake train
      deps: ["data/features/${item}", "data/recipes/${item}/train"]
      params: [seeds, models]
      outs:
        - data/train/${item}: *kept
  explain:
    foreach: ["${dataset}"]
    do:
      cmd: snakemake explain
      deps: ["data/features/${item}", "data/train/${item}", "data/recipes/${item}/explain"]
      outs:
        - data/explain/${item}: *kept
  report:
    foreach: ["${dataset}"]
    do:
      cmd: snakemake report
      deps:
        - data/features/${item}
        - data/train/${item}
        - data/explain/${item}
        - data/recipes/${item}/report
      outs:
        - reports/${item}/predictions.parquet: *kept
        - reports/${item}/attributions.parquet: *kept
        - reports/${item}/index.html: *kept
        - reports/${item}/figure2.png: *kept
        - reports/${item}/figure2.pdf: *kept
        - reports/${item}/figure3.pdf: *kept
        - reports/${item}/details: *kept
        # Git holds only small text.
        - reports/${item}/receipt.json: &in_git {cache: false, persist: true}
        - reports/${item}/table1.md: *in_git
        - reports/${item}/table1.tex: *in_git
        - reports/${item}/explainers.csv: *in_git
        - reports/${item}/people.csv: *in_git
        - reports/${item}/metrics.json: *in_git
      # Experiments are compared on validation, so that the test photos choose nothing.
      metrics:
        - reports/${item}/validation.json: *in_git
      plots:
        - reports/${item}/figure3.png: *kept
        - reports/${item}/table1.csv:
            cache: false
            persist: true
            template: bar_horizontal
            x: balanced_accuracy
            y: model

# Each stage calls the Snakemake target of its name, which does only the work that is left. The DAG
# itself is in workflow/. privlens keeps the `foreach` lists: the selected dataset, and all that is
# recorded, so that push, pull and gc know of it. What is not selected is kept as it is, not run.
stages:
  select:
    cmd: python -m privlens.pipeline.dvc_recipes --start
    # Only the workflow knows where a dataset's files and the package's code are. It writes
    # data/recipes/, which changes when a stage has work to do.
    always_changed: true
    outs:
      - data/selected: {cache: false, persist: true} # only to put this stage first
  dataset:
    foreach: ["${dataset}", "demo"]
    do:
      cmd: python -m privlens.pipeline.dvc_stage dataset ${item}
      deps: [data/selected]
      outs:
        - data/dataset/${item}: &kept {persist: true}
        - data/recipes/${item}: *kept
  detect:
    foreach: ["${dataset}", "demo"]
    do:
      cmd: python -m privlens.pipeline.dvc_stage detect ${item}
      deps: ["data/dataset/${item}", "data/recipes/${item}/detect"]
      outs:
        - data/download/${item}: *kept # a list of the photos, not the photos
        - data/detect/${item}: *kept
  features:
    foreach: ["${dataset}", "demo"]
    do:
      cmd: python -m privlens.pipeline.dvc_stage features ${item}
      deps: ["data/dataset/${item}", "data/detect/${item}", "data/recipes/${item}/features"]
      outs:
        - data/features/${item}: *kept
  train:
    foreach: ["${dataset}", "demo"]
    do:
      cmd: python -m privlens.pipeline.dvc_stage train ${item}
      deps: ["data/features/${item}", "data/recipes/${item}/train"]
      outs:
        - data/train/${item}: *kept
  explain:
    foreach: ["${dataset}", "demo"]
    do:
      cmd: python -m privlens.pipeline.dvc_stage explain ${item}
      deps: ["data/features/${item}", "data/train/${item}", "data/recipes/${item}/explain"]
      outs:
        - data/explain/${item}: *kept
  report:
    foreach: ["${dataset}", "demo"]
    do:
      cmd: python -m privlens.pipeline.dvc_stage report ${item}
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
  compare:
    foreach: []
    do:
      cmd: python -m privlens.pipeline.dvc_stage compare ${item}
      deps: [data/selected]
      outs:
        - data/recipes/${item}: *kept
        - reports/${item}/index.html: *kept
        - reports/${item}/goes_by.png: *kept
        - reports/${item}/goes_by.pdf: *kept
        - reports/${item}/details: *kept
        - reports/${item}/receipt.json: *in_git
        - reports/${item}/comparison.csv: *in_git
        - reports/${item}/comparison.md: *in_git
        - reports/${item}/comparison.tex: *in_git
        - reports/${item}/goes_by.csv: *in_git

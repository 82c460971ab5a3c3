# A study made of the three files beside this one. README.md says how to run it.
dataset: made_up
seeds: [1, 2]

datasets:
  made_up: {kind: "made_up_dataset:scenes", detector: null, photos: 600}

detectors: {}

models:
  set_transformer: {kind: "set_transformer:SetTransformer", width: 32, learning_rate: 0.01, max_epochs: 15}
  logistic: {}
  strategy_2: {}

explain:
  explainers: [occlusion, {kind: "gradient_times_input:smoothed", copies: 8}]

"""The paper's MLP and GA-MLP as one script would train and explain them: plain PyTorch, and
Captum's Integrated Gradients with its defaults. bench_study.py races it, in a made-up workspace.

It takes privlens's plain networks, so that both sides do the same work.
"""

import sys

import pandas as pd
import torch
from captum.attr import IntegratedGradients
from made_up import new_model

from privlens.datasets import coco
from privlens.features.matrix import feature_matrix, object_features
from privlens.models.examples import Examples

if __name__ == "__main__":
    manifest, detections = pd.read_csv("manifest.csv"), pd.read_csv("detections.csv")
    x = torch.from_numpy(feature_matrix(object_features(detections), manifest.id, coco.NAMES))
    labels = torch.tensor(manifest.label.to_numpy())
    train, val = (torch.tensor((manifest.split == split).to_numpy()) for split in ("train", "val"))
    for row in ("mlp", "ga_mlp"):
        for seed in map(int, sys.argv[1:]):
            model = new_model(row, seed, fast=False)
            model.fit(Examples(x[train], labels[train]), Examples(x[val], labels[val]))
            explainer = IntegratedGradients(model.eval().probability)
            scores = torch.cat([explainer.attribute(part).detach() for part in x.split(20)])
            torch.save([model.predict(x), scores], f"{row}-{seed}.pt")

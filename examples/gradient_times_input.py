"""An explainer: gradient × input, averaged over noisy copies as in SmoothGrad.

explain:
  explainers: [occlusion, {kind: "gradient_times_input:smoothed", copies: 8}]
"""

import torch
from torch import Tensor

import privlens


def smoothed(model: privlens.Classifier, x: Tensor, copies: int = 8, noise: float = 0.3):
    """From features (photos, categories, 2) to scores (photos, categories)."""
    if not model.has_gradients:
        return None
    total = torch.zeros_like(x)
    for _ in range(copies):
        noisy = (x * (1 + noise * torch.randn_like(x)).clamp(min=0)).requires_grad_()
        total += torch.autograd.grad(model.probability(noisy).sum(), noisy)[0]
    return (x * total).sum(2) / copies

"""One person's part of the `personal` model, bₚ + wₚ · s. `privlens teach` fits it too, so it
needs no torch."""

import numpy as np


def fit_addition(
    inputs: np.ndarray,
    crowd: np.ndarray,
    labels: np.ndarray,
    weight: np.ndarray,
    widths: np.ndarray,
) -> np.ndarray:
    """The likeliest bₚ and wₚ (1 + categories,), under normal priors of those `widths`.

    `inputs` is (answers, 1 + categories): a one, then s. `crowd` has the logits that they add to.
    """
    design, addition = inputs * widths, np.zeros(len(widths))
    # No step can overshoot with the steepest curvature that the loss can have.
    curvature = np.linalg.inv(np.eye(len(labels)) + (design @ design.T) * weight / 4)
    for _ in range(500):
        probability = (1 + np.tanh((crowd + design @ addition) / 2)) / 2
        gradient = design.T @ (weight * (probability - labels)) + addition
        step = gradient - design.T @ (weight / 4 * (curvature @ (design @ gradient)))
        addition -= step
        if np.abs(step).max() < 1e-5:
            break
    return addition * widths

"""Does each seed learn at PrivacyAlert's size? On made-up features, whose label follows the number
of people, so that Strategy 2 is near the best that can be had."""

from made_up import made_up_examples, new_model

from privlens.models.cpu import prepare_cpu
from privlens.scoring.metrics import is_private, scores

SEEDS = {"strategy_2": 1, "mlp": 8, "ga_mlp": 8, "gpa_repaired": 1, "gip_repaired": 1}
SEEDS |= {"gpa": 1, "gpa_corrected": 1, "gip": 1}  # as published, these collapse


def main() -> None:
    prepare_cpu()
    data = made_up_examples()
    for row, seeds in SEEDS.items():
        accuracies = []
        for seed in range(seeds):
            model = new_model(row, 789 + seed)
            model.fit(data["train"], data["val"])
            verdicts = is_private(model.predict(data["test"].x))
            accuracies.append(scores(data["test"].labels, verdicts)["balanced_accuracy"])
        mean, worst = sum(accuracies) / seeds, min(accuracies)
        print(f"{row}: balanced accuracy {mean:.1f}; the worst of {seeds} seeds {worst:.1f}")

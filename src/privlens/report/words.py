"""What readers are told of each model, and of the terms that the page uses."""

from privlens.settings.models import ModelSettings

TITLES = {
    "all_private": "Always private",
    "all_public": "Always public",
    "mlp": "MLP",
    "ga_mlp": "GA-MLP",
    "gpa": "GPA",
    "gpa_corrected": "Corrected GPA",
    "gpa_repaired": "Repaired GPA",
    "gip": "GIP",
    "gip_repaired": "Repaired GIP",
    "strategy_1": "Strategy 1",
    "strategy_2": "Strategy 2",
    "strategy_3": "Strategy 3",
    "mlp_unweighted": "MLP without class weights",
    "ga_mlp_unweighted": "GA-MLP without class weights",
    "no_person": "MLP without person",
    "logistic": "Logistic regression",
    "boosted_trees": "Boosted trees",
    "sparse_linear_concepts": "Sparse linear with concepts",
    "sparse_linear_text": "Sparse linear with concepts and text",
    "mlp_concepts": "MLP with concepts",
    "probe": "Embedding probe",
    "box_net": "Box network",
    "zero_shot": "Zero-shot",
    "personal": "Personal",
}
# The default rows that are not named for their kind. A user's row of that name may be another.
KIND_OF_ROW = {
    "mlp_unweighted": "mlp",
    "ga_mlp_unweighted": "ga_mlp",
    "no_person": "mlp",
    "sparse_linear_concepts": "logistic",
    "sparse_linear_text": "logistic",
    "mlp_concepts": "mlp",
}
KINDS = {
    "all_private": "Calls every photo private.",
    "all_public": "Calls every photo public.",
    "strategy_1": "The paper's rule: private if there is any person.",
    "strategy_2": "The paper's rule: private if there are one or two people.",
    "strategy_3": "A rule: private with people outside a public setting, or a sensitive concept.",
    "mlp": "A small neural network (multi-layer perceptron) over all categories at once.",
    "ga_mlp": "The paper's graph-agnostic MLP: one small network per category, then a sum.",
    "gpa": "A graph network over which objects occur together, as published.",
    "gpa_corrected": "GPA with an error in its graph put right, as in the paper.",
    "gpa_repaired": "GPA with an output layer that lets it learn.",
    "gip": "A graph network over how often each object occurs in each class, as published.",
    "gip_repaired": "GIP with an output layer that lets it learn.",
    "logistic": "Logistic regression: a weighted sum of the features.",
    "boosted_trees": "A sum of small decision trees.",
    "probe": "Logistic regression on the image encoder's raw output. It gives no reasons.",
    "box_net": "A network over each box's category, size and place, and how the boxes overlap.",
    "zero_shot": "Compares the image encoder's output with two lists of prompts, untrained.",
    "personal": "Weights for what most people mind, plus what each annotator adds.",
    "trained": "Weights that were trained on another dataset.",
    "predictions": "Verdicts that were made elsewhere, and read from a file.",
}
TERMS = {
    "Balanced accuracy (BA)": "The mean of two percentages: of private photos called private, and "
    "of public photos called public. Guessing gives 50, however rare private photos are.",
    "Precision (P) and recall (R)": "Of the photos given a verdict, the percentage that deserve "
    "it; and of those that deserve it, the percentage given it.",
    "95% interval": "The range in which the number would lie with other photos of the same kind, "
    "19 times in 20. Two scores whose intervals overlap may still differ on the same photos.",
    "Holm's correction": "When many models are compared with one, some would seem better by chance "
    "alone. This asks more of each, the more there are.",
    "Worst group": "Photos are private or public, and have people or none. This is the lowest "
    "percentage of right verdicts among those four groups.",
    "Class weights": "In training, the rarer of the two classes counts for more. Without them, a "
    "model leans towards the commoner verdict.",
    "Validation": "Photos that are set aside for making choices. Tune on these scores, never on "
    "those of the test photos.",
    "Seed": "The random start of a network's training. Networks are trained once per seed.",
    "Count and confidence": "How many objects of a kind the detector found, and how sure it was of "
    "the clearest one, from 0 to 1. A model sees these two numbers per category, not the photo. "
    "A tag counts once.",
    "Concept": "Something that the detector has no word for, such as a passport or a street. An "
    "image encoder scores it from 0 to 1.",
    "Score": "How far an object moves a model's probability of private, starting from an empty "
    "photo. The cards give Shapley values in percentage points. Figures 2 and 3 give Integrated "
    "Gradients (IG) as a probability, so 0.1 there is 10 points.",
    "Shapley value": "A category's score: what adding it does to the probability, on average over "
    "all orders in which the photo's categories could be added.",
    "Share, or attribution": "A category's part of all scores together, in either direction, over "
    "the test photos. It says how much of what moves a model is that category.",
    "Collapsed": "A model that gives one verdict to at least 95% of both classes. It has learnt "
    "nothing useful, so its explanations say nothing about the data.",
}
TERMS_OF_A_COMPARISON = (
    "Balanced accuracy (BA)",
    "95% interval",
    "Holm's correction",
    "Shapley value",
    "Share, or attribution",
    "Seed",
)


def title_of(row: str, kind: str) -> str:
    return TITLES.get(row, row) if KIND_OF_ROW.get(row, row) == kind else row


def describe(settings: ModelSettings) -> str:
    parts = [KINDS.get(settings.kind, f"Your own model, {settings.kind}.")]
    if settings.needs_concepts and settings.kind not in ("strategy_3", "probe", "zero_shot"):
        given = "concepts, text and codes" if settings.needs_text else "concepts"
        parts.append(f"It is also given {given}.")
    if getattr(settings, "sparse", False):
        parts.append("Most of its weights are zero.")
    if ablation := ablation_in_words(settings):
        parts.append(f"Trained {ablation}.")
    if settings.recall:
        parts.append(
            f"Its threshold is set on validation to find {settings.recall:.0%} of private photos."
        )
    if settings.false_alarms is not None:
        parts.append(
            f"Its threshold is set on validation to call at most {100 * settings.false_alarms:g}% "
            "of public photos private."
        )
    if settings.balance:
        by = "with and without people" if settings.balance == "people" else f"by {settings.balance}"
        parts.append(f"In training, private and public photos {by} all weigh the same.")
    elif not getattr(settings, "weighted", True):
        parts.append("It is trained without class weights.")
    if settings.vary:
        parts.append(f"Validation chooses its {' and '.join(settings.vary)}.")
    return " ".join(parts)


def ablation_in_words(settings: ModelSettings) -> str:
    parts = []
    if settings.drop:
        parts.append(f"without {', '.join(f'“{name}”' for name in settings.drop)}")
    if settings.features:
        parts.append(f"on only the {' and '.join(settings.features)}")
    if settings.train_share < 1:
        parts.append(f"on {settings.train_share:.0%} of the training photos")
    return " and ".join(parts)

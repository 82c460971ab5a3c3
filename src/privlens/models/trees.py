"""scikit-learn's gradient-boosted trees, held as plain arrays so that no pickle is needed."""

from typing import Any

import torch
from torch import Tensor

from privlens.features.vocabulary import Vocabulary
from privlens.models.base import Classifier
from privlens.models.examples import Examples, joined
from privlens.settings.models import TreeSettings


class BoostedTrees(Classifier):
    settings: TreeSettings
    # Each is (trees, nodes). A leaf points at itself.
    feature: Tensor
    threshold: Tensor
    left: Tensor
    right: Tensor
    value: Tensor

    def __init__(self, settings: TreeSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        shape = settings.trees, 2 ** (settings.depth + 1) - 1
        for name in ("feature", "left", "right"):
            self.register_buffer(name, torch.zeros(shape, dtype=torch.int32))
        for name in ("threshold", "value"):
            self.register_buffer(name, torch.zeros(shape, dtype=torch.float64))

    def fit(self, train: Examples, val: Examples) -> dict[str, float]:
        for number, (estimator,) in enumerate(self.boost(joined(train, val)).estimators_):
            tree = estimator.tree_
            nodes, is_leaf = torch.arange(tree.node_count), torch.tensor(tree.children_left < 0)
            self.feature[number, nodes] = torch.tensor(tree.feature).clamp(min=0).int()
            self.threshold[number, nodes] = torch.tensor(tree.threshold)
            self.left[number, nodes] = nodes.where(is_leaf, torch.tensor(tree.children_left)).int()
            self.right[number, nodes] = nodes.where(
                is_leaf, torch.tensor(tree.children_right)
            ).int()
            self.value[number, nodes] = self.settings.learning_rate * torch.tensor(
                tree.value[:, 0, 0]
            )
        return {}

    def boost(self, examples: Examples) -> Any:
        from sklearn.ensemble import GradientBoostingClassifier

        settings, labels = self.settings, examples.labels.numpy()
        booster = GradientBoostingClassifier(
            learning_rate=settings.learning_rate,
            n_estimators=settings.trees,
            max_depth=settings.depth,
            init="zero",  # right for balanced classes
            random_state=0,
        )
        return booster.fit(examples.x.flatten(1).numpy(), labels, examples.weights.numpy())

    def probability(self, x: Tensor) -> Tensor:
        columns = x.flatten(1).T  # (features, photos)
        node = torch.zeros(self.settings.trees, len(x), dtype=torch.int64)
        feature, left, right = self.feature.long(), self.left.long(), self.right.long()
        for _ in range(self.settings.depth):
            goes_left = columns.gather(0, feature.gather(1, node)) <= self.threshold.gather(1, node)
            node = left.gather(1, node).where(goes_left, right.gather(1, node))
        return self.value.gather(1, node).sum(0).sigmoid().float()

from dataclasses import KW_ONLY
from typing import Any

from msense import _native as native
from msense.classifiers.base import Classifier, ClassWeight
from msense.settings import RandomState, configure, parameters, seed_from, zero_for_none


@parameters
class TreeClassifier(Classifier):
    """A decision tree, grown by Gini impurity with exact thresholds.

    Args:
        max_depth: None to grow until the leaves are pure.
        min_leaf: the fewest examples in a leaf.
        min_weight_fraction_leaf: the least share of all class weight in a leaf.
    """

    max_depth: int | None = None
    _: KW_ONLY
    min_leaf: int = 1
    min_weight_fraction_leaf: float = 0
    class_weight: ClassWeight = None
    random_state: RandomState = 0

    def _train(self, builder: Any, examples: Any, context: Any) -> None:
        native.train_forest(builder, examples, _with_limits(native.tree_defaults(), self), context)


@parameters
class ForestClassifier(Classifier):
    """A random forest of such trees, whose probabilities are averaged.

    Args:
        features: tried at each split; None for the square root of their number.
        bootstrap: grow each tree on examples drawn with replacement.
    """

    trees: int = 100
    _: KW_ONLY
    max_depth: int | None = None
    min_leaf: int = 1
    min_weight_fraction_leaf: float = 0
    features: int | None = None
    bootstrap: bool = True
    class_weight: ClassWeight = None
    random_state: RandomState = 0
    n_jobs: int | None = None

    def _train(self, builder: Any, examples: Any, context: Any) -> None:
        config = configure(
            _with_limits(native.forest_defaults(), self),
            trees=self.trees,
            features=zero_for_none("features", self.features),
            bootstrap=self.bootstrap,
        )
        native.train_forest(builder, examples, config, context)


def _with_limits(config: Any, trees: TreeClassifier | ForestClassifier) -> Any:
    depth = zero_for_none("max_depth", trees.max_depth)
    return configure(
        config,
        max_depth=depth,
        min_leaf=trees.min_leaf,
        min_weight_fraction_leaf=trees.min_weight_fraction_leaf,
        seed=seed_from(trees.random_state),
    )

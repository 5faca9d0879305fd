from typing import Any

from msense import _native as native
from msense.classifiers.base import Classifier, ClassWeight, RandomState
from msense.settings import configure, zero_for_none


class TreeClassifier(Classifier):
    """A decision tree, grown by Gini impurity with exact thresholds.

    Args:
        max_depth: None to grow until the leaves are pure.
        min_leaf: the fewest examples in a leaf.
        min_weight_fraction_leaf: the least share of all class weight in a leaf.
    """

    def __init__(
        self,
        max_depth: int | None = None,
        *,
        min_leaf: int = 1,
        min_weight_fraction_leaf: float = 0,
        class_weight: ClassWeight = None,
        random_state: RandomState = 0,
    ) -> None:
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.class_weight = class_weight
        self.random_state = random_state

    def _train(self, builder: Any, examples: Any, context: Any) -> None:
        native.train_forest(builder, examples, _with_limits(native.tree_defaults(), self), context)


class ForestClassifier(Classifier):
    """A random forest of such trees, whose probabilities are averaged.

    Args:
        features: tried at each split; None for the square root of their number.
        bootstrap: grow each tree on examples drawn with replacement.
    """

    def __init__(
        self,
        trees: int = 100,
        *,
        max_depth: int | None = None,
        min_leaf: int = 1,
        min_weight_fraction_leaf: float = 0,
        features: int | None = None,
        bootstrap: bool = True,
        class_weight: ClassWeight = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.trees = trees
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.features = features
        self.bootstrap = bootstrap
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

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
        seed=trees._seed(),
    )

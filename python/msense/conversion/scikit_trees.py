"""scikit-learn's trees and forests, which give its prediction on every input."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense.conversion.errors import UnsupportedError

# From values and the columns that they are in, to what a scaler makes of them.
Scaling = Callable[[NDArray[Any], NDArray[np.intp]], NDArray[Any]]

_NODE = np.dtype([("feature", np.int32), ("threshold", np.float32), ("next", np.int32)])


def _level_order(tree: Any) -> NDArray[np.intp]:
    """The nodes level by level, which puts each pair of children side by side."""
    levels = [np.zeros(1, np.intp)]
    while len(levels[-1]):
        forks = levels[-1][tree.children_left[levels[-1]] >= 0]
        levels.append(
            np.column_stack([tree.children_left[forks], tree.children_right[forks]]).ravel()
        )
    return np.concatenate(levels)


def _last_to_go_left(
    thresholds: NDArray[Any], columns: NDArray[np.intp], scalings: Sequence[Scaling], dtype: Any
) -> NDArray[np.float32]:
    """The largest float32 that is at most each threshold once it is scaled.

    Scaling in float32 here would move values that lie on a threshold across it, so this bisects
    through the source's own arithmetic, over the bit patterns in order of their values.
    """

    def number(rank: NDArray[np.int64]) -> NDArray[np.float32]:
        size = np.abs(rank).astype(np.uint32).view(np.float32)
        return np.where(rank < 0, -size, size)

    infinity = 0x7F800000
    low, high = np.full(len(thresholds), -infinity), np.full(len(thresholds), infinity)
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        for _ in range(32):
            middle = (low + high) // 2
            values = number(middle).astype(dtype)
            for scale in scalings:
                values = scale(values, columns)
            left = values.astype(np.float32) <= thresholds
            low, high = np.where(left, middle, low), np.where(left, high, middle)
    return number(low)


def add_trees(builder: Any, estimator: Any, scalings: Sequence[Scaling], dtype: Any) -> None:
    if estimator.n_outputs_ > 1:
        raise UnsupportedError("trees with several outputs cannot be converted")
    trees = [member.tree_ for member in getattr(estimator, "estimators_", [estimator])]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])
    nodes = np.zeros(roots[-1], _NODE)
    thresholds, leaf_values = [], []
    for tree, root in zip(trees, roots, strict=False):
        order = _level_order(tree)
        is_fork = tree.children_left[order] >= 0
        own = nodes[root : root + len(order)]
        own["feature"] = np.where(is_fork, tree.feature[order], -1)
        own["next"] = root + 2 * np.cumsum(is_fork) - 1
        thresholds.append(tree.threshold[order[is_fork]])
        leaf_values.append(tree.value[order[~is_fork], 0])
    forks = nodes["feature"] >= 0
    nodes["threshold"][forks] = _last_to_go_left(
        np.concatenate(thresholds), nodes["feature"][forks], scalings, dtype
    )
    leaves, rows = np.unique(np.concatenate(leaf_values), axis=0, return_inverse=True)
    nodes["next"][~forks] = rows.ravel()
    # Sums of zeros and ones are exact in float32 already.
    exact = leaves[:0] if np.isin(leaves, (0, 1)).all() else leaves
    native.add_forest(builder, nodes.view(np.int32), roots[:-1], leaves, exact)

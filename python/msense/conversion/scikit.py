"""scikit-learn's fitted estimators as stages."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from msense import _native as native
from msense.classifiers.svm import KERNELS
from msense.conversion.errors import UnsupportedError
from msense.settings import configure

_ACTIVATIONS = {
    "identity": native.IDENTITY,
    "relu": native.RELU,
    "logistic": native.SIGMOID,
    "tanh": native.TANH,
}
_NODE = np.dtype([("feature", np.int32), ("threshold", np.float32), ("next", np.int32)])


def _standard_scaler(builder: Any, scaler: StandardScaler) -> None:
    width = scaler.n_features_in_
    offsets = scaler.mean_ if scaler.with_mean else np.zeros(width)
    gains = 1 / scaler.scale_ if scaler.with_std else np.ones(width)
    native.add_scale(builder, [offsets], [gains])


def _class_scores(builder: Any, weights: NDArray[Any], bias: NDArray[Any]) -> None:
    """scikit-learn has one score for two classes; the first class's is then 0."""
    if len(bias) == 1:
        weights, bias = np.pad(weights, ((0, 0), (1, 0))), np.pad(bias, (1, 0))
    native.add_dense(builder, weights, [bias], native.IDENTITY)


def _mlp(builder: Any, mlp: MLPClassifier) -> None:
    if mlp.out_activation_ == "logistic" and mlp.n_outputs_ > 1:
        raise UnsupportedError("a multi-label MLPClassifier cannot be converted")
    for weights, bias in zip(mlp.coefs_[:-1], mlp.intercepts_[:-1], strict=True):
        native.add_dense(builder, weights, [bias], _ACTIVATIONS[mlp.activation])
    _class_scores(builder, mlp.coefs_[-1], mlp.intercepts_[-1])
    native.add_softmax(builder)


def _svc(builder: Any, svc: SVC) -> None:
    if svc.kernel not in KERNELS or svc._sparse:
        raise UnsupportedError("an SVC needs dense data and a linear, poly or rbf kernel")
    classes = len(svc.classes_)
    sign = -1 if classes == 2 else 1  # only then are scikit-learn's margins for the second class
    vectors, bias = svc.support_vectors_, sign * svc.intercept_
    centre = vectors.mean(axis=0).astype(np.float32)
    if svc.kernel != "poly":  # keeps float32 dot products accurate
        native.add_scale(builder, [centre], [np.ones_like(centre)])
    if svc.kernel == "linear":
        native.add_dense(
            builder, sign * svc.coef_.T, [bias + sign * svc.coef_ @ centre], native.IDENTITY
        )
    else:
        similarity = configure(
            native.similarity(),
            kernel=KERNELS[svc.kernel],
            gamma=svc._gamma,
            coef0=svc.coef0,
            degree=svc.degree,
        )
        vectors = vectors - centre if svc.kernel == "rbf" else vectors
        native.add_svm(
            builder, similarity, vectors, svc.n_support_, sign * svc.dual_coef_.T, [bias]
        )
    native.add_vote(builder, classes, bool(svc.break_ties))


def _gaussian_mixture(builder: Any, mixture: GaussianMixture) -> None:
    """Gives `score_samples`."""
    if mixture.covariance_type not in ("diag", "spherical"):
        raise UnsupportedError("a GaussianMixture needs diag or spherical covariances")
    variances = mixture.covariances_.reshape(mixture.n_components, -1)
    variances = np.broadcast_to(variances, mixture.means_.shape)
    native.add_gmm(builder, [mixture.weights_], mixture.means_, variances)


def _level_order(tree: Any) -> NDArray[np.intp]:
    """The nodes level by level, which puts each pair of children side by side."""
    levels = [np.zeros(1, np.intp)]
    while len(levels[-1]):
        forks = levels[-1][tree.children_left[levels[-1]] >= 0]
        levels.append(
            np.column_stack([tree.children_left[forks], tree.children_right[forks]]).ravel()
        )
    return np.concatenate(levels)


def _trees(builder: Any, estimator: Any) -> None:
    if estimator.n_outputs_ > 1:
        raise UnsupportedError("trees with several outputs cannot be converted")
    trees = [member.tree_ for member in getattr(estimator, "estimators_", [estimator])]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])
    nodes = np.empty(roots[-1], _NODE)
    leaf_values = []
    for tree, root in zip(trees, roots, strict=False):
        order = _level_order(tree)
        is_fork = tree.children_left[order] >= 0
        own = nodes[root : root + len(order)]
        own["feature"] = np.where(is_fork, tree.feature[order], -1)
        own["next"] = root + 2 * np.cumsum(is_fork) - 1
        # A float32 is at most a float64 threshold exactly when it is at most this rounded down.
        exact = tree.threshold[order]
        nearest = exact.astype(np.float32)
        own["threshold"] = np.where(nearest > exact, np.nextafter(nearest, -np.inf), nearest)
        leaf_values.append(tree.value[order[~is_fork], 0])
    leaves, rows = np.unique(np.concatenate(leaf_values), axis=0, return_inverse=True)
    nodes["next"][nodes["feature"] < 0] = rows.ravel()
    native.add_forest(builder, nodes.view(np.int32), roots[:-1], leaves)


_ADDERS: dict[type, Callable[[Any, Any], None]] = {
    StandardScaler: _standard_scaler,
    MLPClassifier: _mlp,
    SVC: _svc,
    GaussianMixture: _gaussian_mixture,
    DecisionTreeClassifier: _trees,
    RandomForestClassifier: _trees,
    ExtraTreesClassifier: _trees,
}


def add(builder: Any, estimator: Any) -> None:
    """Subclasses are refused, since they may predict in another way."""
    if type(estimator) not in _ADDERS:
        raise UnsupportedError(f"{type(estimator).__name__} cannot be converted to msense stages")
    check_is_fitted(estimator)
    _ADDERS[type(estimator)](builder, estimator)

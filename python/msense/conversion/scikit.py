"""scikit-learn's fitted estimators as stages."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.validation import check_is_fitted

from msense import _native as native
from msense.building.geometry import Axis, native_geometry
from msense.classifiers.svm import KERNELS
from msense.conversion.errors import UnsupportedError
from msense.conversion.scikit_trees import Scaling, add_trees
from msense.settings import configure

_ACTIVATIONS = {
    "identity": native.IDENTITY,
    "relu": native.RELU,
    "logistic": native.SIGMOID,
    "tanh": native.TANH,
}
_TREES = (DecisionTreeClassifier, ExtraTreeClassifier, RandomForestClassifier, ExtraTreesClassifier)
_SCALERS = (StandardScaler, RobustScaler, MaxAbsScaler, MinMaxScaler)


def _scaler_terms(scaler: Any) -> list[NDArray[Any]]:
    """It computes (x - offset) / divisor x gain + shift."""
    match scaler:
        case StandardScaler():
            offset = scaler.mean_ if scaler.with_mean else 0
            terms = [offset, scaler.scale_ if scaler.with_std else 1, 1, 0]
        case RobustScaler():
            offset = scaler.center_ if scaler.with_centering else 0
            terms = [offset, scaler.scale_ if scaler.with_scaling else 1, 1, 0]
        case MaxAbsScaler():
            terms = [0, scaler.scale_, 1, 0]
        case _:
            terms = [0, 1, scaler.scale_, scaler.min_]
    if getattr(scaler, "clip", False):
        raise UnsupportedError(f"{type(scaler).__name__} with clip=True cannot be converted")
    return [np.broadcast_to(term, scaler.n_features_in_) for term in terms]


def _scaling(scaler: Any) -> Scaling:
    terms, operations = _scaler_terms(scaler), (np.subtract, np.divide, np.multiply, np.add)

    def scale(values: NDArray[Any], columns: NDArray[np.intp]) -> NDArray[Any]:
        for operation, term in zip(operations, terms, strict=True):
            own = term[columns]
            if type(scaler) is StandardScaler:  # which alone computes in the rows' precision
                own = own.astype(values.dtype)
            values = operation(values, own).astype(values.dtype)
        return values

    return scale


def _scaler(builder: Any, scaler: Any) -> None:
    offset, divisor, gain, shift = (term.astype(float) for term in _scaler_terms(scaler))
    native.add_scale(builder, [offset - shift * divisor / gain], [gain / divisor])


def _centre(builder: Any, centre: NDArray[Any]) -> NDArray[Any]:
    """Keeps float32 dot products accurate far from 0. Returns what was really taken off."""
    rounded = centre.astype(np.float32)
    native.add_scale(builder, [rounded], [np.ones_like(rounded)])
    return rounded.astype(float)


def _pca(builder: Any, pca: PCA) -> None:
    deviations = np.maximum(
        np.sqrt(pca.explained_variance_), np.finfo(pca.explained_variance_.dtype).eps
    )
    weights = pca.components_.T / (deviations if pca.whiten else 1)
    bias = (_centre(builder, pca.mean_) - pca.mean_) @ weights
    native.add_dense(builder, weights, [bias], native.IDENTITY)


def _linear(builder: Any, model: Any) -> None:
    weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    _class_scores(builder, weights.T, np.broadcast_to(model.intercept_, len(weights)))


def _logistic(builder: Any, model: Any) -> None:
    style = getattr(model, "multi_class", "auto")
    if len(model.classes_) > 2 and (style == "ovr" or model.solver == "liblinear"):
        raise UnsupportedError("a one-against-the-rest LogisticRegression cannot be converted")
    _linear(builder, model)
    if len(model.classes_) == 2 and style == "multinomial":  # whose first class has minus the score
        native.add_scale(builder, [[0]], [[2]])
    native.add_softmax(builder)


def _hidden_layers(builder: Any, mlp: Any) -> None:
    for weights, bias in zip(mlp.coefs_[:-1], mlp.intercepts_[:-1], strict=True):
        native.add_dense(builder, weights, [bias], _ACTIVATIONS[mlp.activation])


def _mlp_regressor(builder: Any, mlp: MLPRegressor) -> None:
    if mlp.out_activation_ != "identity":
        raise UnsupportedError("an MLPRegressor needs the squared-error loss")
    _hidden_layers(builder, mlp)
    native.add_dense(builder, mlp.coefs_[-1], [mlp.intercepts_[-1]], native.IDENTITY)


def _class_scores(builder: Any, weights: NDArray[Any], bias: NDArray[Any]) -> None:
    """scikit-learn has one score for two classes; the first class's is then 0."""
    if len(bias) == 1:
        weights, bias = np.pad(weights, ((0, 0), (1, 0))), np.pad(bias, (1, 0))
    native.add_dense(builder, weights, [bias], native.IDENTITY)


def _mlp(builder: Any, mlp: MLPClassifier) -> None:
    if mlp.out_activation_ == "logistic" and mlp.n_outputs_ > 1:
        raise UnsupportedError("a multi-label MLPClassifier cannot be converted")
    _hidden_layers(builder, mlp)
    _class_scores(builder, mlp.coefs_[-1], mlp.intercepts_[-1])
    native.add_softmax(builder)


def _svc(builder: Any, svc: SVC) -> None:
    if svc.kernel not in KERNELS or svc._sparse:
        raise UnsupportedError("an SVC needs dense data and a linear, poly or rbf kernel")
    classes = len(svc.classes_)
    sign = -1 if classes == 2 else 1  # only then are scikit-learn's margins for the second class
    vectors, bias = svc.support_vectors_, sign * svc.intercept_
    centre = 0 * vectors[0] if svc.kernel == "poly" else _centre(builder, vectors.mean(axis=0))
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
        native.add_svm(
            builder, similarity, vectors - centre, svc.n_support_, sign * svc.dual_coef_.T, [bias]
        )
    native.add_vote(builder, classes, bool(svc.break_ties))


def _gaussian_mixture(builder: Any, mixture: GaussianMixture) -> None:
    """Gives `score_samples`."""
    count, width = mixture.means_.shape
    if mixture.covariance_type in ("diag", "spherical"):
        variances = np.broadcast_to(mixture.covariances_.reshape(count, -1), (count, width))
        native.add_gmm(builder, [mixture.weights_], mixture.means_, variances)
        return
    # Each component whitens the row; the mean of the squares then gives its density.
    factors = np.broadcast_to(mixture.precisions_cholesky_, (count, width, width))
    means = mixture.means_ - _centre(builder, mixture.weights_ @ mixture.means_)
    bias = -np.einsum("ki,kij->jk", means, factors).reshape(1, -1)
    native.add_dense(builder, factors.transpose(1, 2, 0).reshape(width, -1), bias, native.IDENTITY)
    native.add_combine(builder, native.builder_value(builder), native.MULTIPLY, native.IDENTITY)
    native.add_pool(builder, native_geometry([Axis(width, width)], count), native.MEAN_POOL)
    volumes = np.log(factors.diagonal(0, 1, 2)).sum(axis=1) - width / 2 * np.log(2 * np.pi)
    native.add_affine(
        builder, [np.full(count, -width / 2), np.log(mixture.weights_) + volumes], native.IDENTITY
    )
    native.add_softmax_over(builder, count, native.LOG_SUM_EXP)


_ADDERS: dict[type, Callable[[Any, Any], None]] = {
    **dict.fromkeys(_SCALERS, _scaler),
    PCA: _pca,
    MLPClassifier: _mlp,
    MLPRegressor: _mlp_regressor,
    LogisticRegression: _logistic,
    LogisticRegressionCV: _logistic,
    LinearSVC: _linear,
    SVC: _svc,
    NuSVC: _svc,
    GaussianMixture: _gaussian_mixture,
}


def add(builder: Any, steps: list[Any], dtype: Any) -> int:
    """Adds the first of the steps, or scalers and the trees after them. Returns how many it took.

    `dtype` is that of the rows that the source is given. Subclasses are refused, since they may
    predict in another way.
    """
    scalers = list(takewhile(lambda step: type(step) in _SCALERS, steps))
    to_trees = len(scalers) < len(steps) and type(steps[len(scalers)]) in _TREES
    taken = steps[: len(scalers) + 1 if to_trees else 1]
    if not to_trees and type(steps[0]) not in _ADDERS:
        raise UnsupportedError(f"{type(steps[0]).__name__} cannot be converted to msense stages")
    for step in taken:
        check_is_fitted(step)
    if to_trees:
        add_trees(builder, taken[-1], list(map(_scaling, scalers)), dtype)
    else:
        _ADDERS[type(steps[0])](builder, steps[0])
    return len(taken)

"""The methods of compression. Each returns a new model.

Given examples `X`, as the model takes them, a network is retrained to imitate what it was, so the
labels `y` are optional. `training` can set epochs, learning_rate, batch_size, anneal, momentum,
weight_decay, optimizer, mixup, jitter, imitation, temperature and random_state, and name another
`teacher` with the same front end. `layers` numbers the layers to compress, from 0 or from -1.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from msense import _native as native
from msense.building.parts import WEIGHTED, checked, has, rewritten
from msense.compress.applying import apply, apply_to_rows, is_svm
from msense.model import Model
from msense.settings import choose, configure, one_of, whole

Layers = Sequence[int] | None

_ROUNDINGS = {
    "nearest": native.NEAREST,
    "truncate": native.TRUNCATED,
    "stochastic": native.STOCHASTIC,
}
_STRUCTURES = {"weights": native.SCATTERED, "blocks": native.BLOCKS}


def _share(name: str, value: Any) -> float:
    if not isinstance(value, int | float | np.integer | np.floating) or not 0 <= value < 1:
        raise ValueError(f"{name} must be a share from 0 up to 1, not {value!r}")
    return float(value)


def _refuse_settings(what: str, layers: Layers, names: list[str]) -> None:
    if names or layers is not None:
        raise TypeError(f"{what} takes no {[*names, 'layers'][0]!r}")


def _recode(
    model: Model, X: Any, y: Any, layers: Layers, training: dict[str, Any], **form: Any
) -> Model:
    config = configure(native.weights_defaults(), **form)
    if X is not None and is_svm(checked(model, X)):
        _refuse_settings("an SVM is not retrained, and", None, [*training])
        X = y = None
    return apply(native.compress_weights, [config], model, X, y, layers, training)


def _structures_of(model: Model, retrains: bool) -> list[str]:
    """What can be pruned from it, the default first. Blocks run faster, but need retraining."""
    by_kind = {"svm": ["vectors"], "gmm": ["components"], "forest": ["nodes", "trees"]}
    own = [name for kind, names in by_kind.items() if has(model, kind) for name in names]
    sparse = ["blocks", "weights"] if retrains else ["weights", "blocks"]
    return own + [*sparse, "units"] * (has(model, *WEIGHTED) or not own)


def prune(
    model: Model,
    X: Any = None,
    y: Any = None,
    *,
    sparsity: float = 0.8,
    structure: str | None = None,
    layers: Layers = None,
    begin: float = 0,
    end: float = 0.6,
    interval: int = 50,
    **training: Any,
) -> Model:
    """Removes that share of a model's parts: those that matter least.

    Args:
        structure: for a network "weights", "blocks" of 16, or whole "units" and channels; for a
            forest "nodes", which needs X, or "trees"; an SVM's "vectors"; a GMM's "components".
            The first of each is the default, but blocks are where there is an X.
        begin, end, interval: weights and blocks go gradually between these shares of the
            retraining, once in so many steps. An end of 0 removes all at once.
    """
    names = _structures_of(checked(model, X), X is not None)
    structure = one_of("structure", structure or names[0], names)
    left = 1 - _share("sparsity", sparsity)
    if structure in _STRUCTURES:
        schedule = {"begin": begin, "end": end, "interval": interval}
        form = {"structure": _STRUCTURES[structure], "sparsity": sparsity}
        return _recode(model, X, y, layers, training, **form, **schedule)
    if structure == "units":
        return apply(native.prune_units, [float(sparsity)], model, X, y, layers, training)
    _refuse_settings(f"pruning {structure}", layers, [*training])
    if structure == "trees":
        return rewritten(model, native.prune_forests, left, 1, np.empty((0, 1)))
    if structure != "nodes":
        reduce = native.reduce_svms if structure == "vectors" else native.reduce_gmms
        return rewritten(model, reduce, left)
    if X is None:
        raise ValueError("pruning nodes needs X, to tell which matter")
    return apply_to_rows(native.prune_forests, [1, left], model, X)


def quantize(
    model: Model,
    X: Any = None,
    y: Any = None,
    *,
    bits: int = 8,
    train: bool | None = None,
    rounding: str = "nearest",
    layers: Layers = None,
    **training: Any,
) -> Model:
    """Stores weights or support vectors in fewer bits, or a forest in about half.

    With 8 bits and X to calibrate on, unpruned dense layers and convolutions compute in int8 too.

    Args:
        bits: 16 for float16, or from 2 to 8 for even levels with a step for each output.
        train: retrain with the weights rounded at every step. By default that is done below 8 bits,
            or where `training` is given, if there is an X.
        rounding: "nearest", "truncate" or, in training, "stochastic".
    """
    if has(checked(model, X), "forest") and not has(model, *WEIGHTED, "svm"):
        unusual = {"bits": bits != 8, "train": train, "rounding": rounding != "nearest"}
        _refuse_settings("quantizing a forest", layers, [*filter(unusual.get, unusual), *training])
        return rewritten(model, native.quantize_forests)
    if whole("bits", bits) not in (*range(2, 9), 16):
        raise ValueError(f"bits must be from 2 to 8, or 16, not {bits}; binarize gives 1")
    if has(model, "forest") and layers is None:  # beside other classifiers, as in a blend
        model = rewritten(model, native.quantize_forests)
    if train is None:
        train = X is not None and (bits < 8 or bool(training) or rounding != "nearest")
    if train and X is None:
        raise ValueError("train needs X")
    form = {"coding": native.UNIFORM, "levels": 2**bits - 1}
    form = {"coding": native.FLOAT16} if bits == 16 else form
    form["rounding"] = choose("rounding", rounding, _ROUNDINGS)
    if train or training:
        model = _recode(model, X if train else None, y, layers, training, **form)
    if bits == 8 and X is not None and layers is None and native.model_suits_int8(model.handle):
        model = apply_to_rows(native.quantize, [], model, X)
        if not has(model, *WEIGHTED, "svm"):
            return model
    return _recode(model, None, None, layers, {}, **form)


def cluster(
    model: Model,
    X: Any = None,
    y: Any = None,
    *,
    clusters: int = 16,
    layers: Layers = None,
    **training: Any,
) -> Model:
    """Has each matrix share up to 256 values, found by k-means. Retraining moves those."""
    if not 2 <= whole("clusters", clusters) <= 256:
        raise ValueError(f"clusters must be from 2 to 256, not {clusters}")
    return _recode(model, X, y, layers, training, coding=native.SHARED, levels=clusters)


def hash_weights(
    model: Model,
    X: Any,
    y: Any = None,
    *,
    share: float = 0.125,
    layers: Layers = None,
    **training: Any,
) -> Model:
    """Has each matrix draw its weights, by a hash of their places, from that share as many."""
    return _recode(
        model, X, y, layers, training, coding=native.HASHED, hash_share=_share("share", share)
    )


def binarize(
    model: Model,
    X: Any = None,
    y: Any = None,
    *,
    xnor: bool = False,
    layers: Layers = None,
    **training: Any,
) -> Model:
    """Keeps the signs of the weights, and one size for each output.

    The first and last layers stay real unless `layers` names them. With `xnor`, which needs X, the
    layers read only the signs of their inputs too, and run on bit counts.
    """
    coding = native.XNOR if xnor else native.UNIFORM
    return _recode(model, X, y, layers, training, coding=coding, levels=2)


def factorize(
    model: Model,
    X: Any = None,
    y: Any = None,
    *,
    error: float | None = None,
    share: float | None = None,
    layers: Layers = None,
    **training: Any,
) -> Model:
    """Replaces layers with two of a lower rank, where that saves both bytes and operations.

    A two-dimensional convolution becomes a vertical and a horizontal one.

    Args:
        error: the rank is the least that loses no more than this share of a matrix's norm.
        share: or else the most that leaves them this share of their weights; a quarter by default.
    """
    share = 0.25 if share is None and error is None else share
    amounts = {"error": _share("error", error or 0), "share": _share("share", share or 0)}
    config = configure(native.rank_config(), **amounts)
    return apply(native.factorize, [config], model, X, y, layers, training)


def stack_filters(
    model: Model, X: Any, y: Any = None, *, layers: Layers = None, **training: Any
) -> Model:
    """Replaces convolutions with two of half the size, where those cost no more (cDeepArch)."""
    return apply(native.stack_filters, [], model, X, y, layers, training)


def retrain(model: Model, X: Any, y: Any = None, **training: Any) -> Model:
    """Trains a network further, in the form that it has. Give a `teacher`, or y and `imitation`."""
    return _recode(model, X, y, None, training)

"""Turning fitted estimators into one model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from msense import _native as native
from msense import labels
from msense.classifiers import Classifier
from msense.frontends import FrontEnd
from msense.model import Model


class UnsupportedError(TypeError):
    """An estimator has no counterpart among msense's stages."""


def steps_of(estimator: Any) -> Iterator[Any]:
    """The estimators in a pipeline, nested ones too, in order."""
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from steps_of(step)
    elif estimator is not None and estimator != "passthrough":
        yield estimator


def _add_front_end(builder: Any, step: FrontEnd) -> None:
    given, wanted = native.builder_rate(builder), step.input_rate
    if wanted and not np.isclose(given, wanted, rtol=1e-6):
        raise ValueError(
            f"{type(step).__name__} has rate={wanted:g}, and the step before it gives {given:g} Hz"
        )
    step.add_to(builder)


def _add_scaler(builder: Any, scaler: StandardScaler) -> None:
    width = scaler.n_features_in_
    offsets = scaler.mean_ if scaler.with_mean else np.zeros(width)
    gains = 1 / scaler.scale_ if scaler.with_std else np.ones(width)
    native.add_scale(builder, [offsets], [gains])


def _add_classifier(builder: Any, classifier: Classifier) -> None:
    native.add_model(builder, classifier.model_.handle)
    native.add_output(builder, "label", *labels.encode(classifier.classes_))


_ADDERS: dict[type, Any] = {
    FrontEnd: _add_front_end,
    StandardScaler: _add_scaler,
    Classifier: _add_classifier,
}


def convert(estimator: Any) -> Model:
    """One model for a fitted front end, classifier or pipeline of them, with `StandardScaler`."""
    if isinstance(estimator, Model):
        return estimator
    steps = list(steps_of(estimator))
    if not steps:
        raise ValueError("there is nothing to convert")
    adders = []
    for step in steps:
        adder = next((add for kind, add in _ADDERS.items() if isinstance(step, kind)), None)
        if adder is None:
            raise UnsupportedError(f"{type(step).__name__} cannot be converted to msense stages")
        check_is_fitted(step)
        adders.append(adder)

    width = getattr(steps[0], "n_channels_", None) or getattr(steps[0], "n_features_in_", 1)
    builder = native.builder_new(width, getattr(steps[0], "input_rate", 0))
    for add, step in zip(adders, steps, strict=True):
        add(builder, step)
    return Model(native.builder_finish(builder))

"""One model for a chain of steps."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from msense import _native as native
from msense.arrays import squeezed
from msense.conversion.imported import read_network
from msense.conversion.verification import largest_difference
from msense.frontends import FrontEnd, Stack
from msense.labels import add_output
from msense.model import Model, load
from msense.pipelines.augmentation import Augmented
from msense.pipelines.steps import steps_of


def _opened(step: Any, input_shape: Any) -> tuple[Any, Any]:
    """What runs a step for checking it, and what is added to the chain for it."""
    if isinstance(step, str | os.PathLike):
        if Path(step).suffix.lower() != ".msense":
            return read_network(step, input_shape)
        model = load(step)
        return model, model
    if isinstance(step, Augmented):
        check_is_fitted(step)
        return step, convert(step.estimator_)
    is_ours = type(step).__module__.startswith("msense.")
    if is_ours and not isinstance(step, FrontEnd | Model | SelectorMixin):
        check_is_fitted(step, "model_")
        return step, step.model_
    return step, step


def _add_model(builder: Any, model: Model, before: Any, with_outputs: bool) -> None:
    if isinstance(before, Stack) and len(squeezed(model.dimensions)) == 2:
        given = before.dimensions(native.builder_width(builder))
        if squeezed(given) != squeezed(model.dimensions):
            raise ValueError(
                f"the network takes {model.dimensions}, and Stack gives {given}; "
                "see its channels_first"
            )
    native.add_model(builder, model.handle, with_outputs)


def _start(steps: list[Any]) -> Any:
    first = steps[0]
    width = (
        getattr(first, "n_channels_", None)
        or getattr(first, "n_features_in_", None)
        or getattr(first, "width", 1)
    )
    rates = (
        step.input_rate if isinstance(step, FrontEnd) else getattr(step, "rate", 0)
        for step in steps
    )
    return native.builder_new(width, next(filter(None, rates), 0))


def _chain(steps: list[Any], labels: Any, dtype: Any) -> Model:
    builder = _start(steps)
    last, takes_rows = steps[-1], not isinstance(steps[0], FrontEnd)
    position = 0
    while position < len(steps):
        step, taken = steps[position], 1
        if isinstance(step, FrontEnd):
            step.append_to(builder)
        elif isinstance(step, Model):
            before = steps[position - 1] if position else None
            _add_model(builder, step, before, position == len(steps) - 1 and labels is None)
        elif isinstance(step, SelectorMixin):
            native.add_select(builder, step.get_support(indices=True))
        else:
            from msense.conversion import scikit  # which imports most of scikit-learn

            taken = scikit.add(builder, steps[position:], dtype if takes_rows else np.float32)
        position += taken
    if labels is None and not isinstance(last, Model) and is_classifier(last):
        labels = last.classes_
    if labels is not None:
        add_output(builder, "label", labels)
    return Model(native.builder_finish(builder), takes_rows=takes_rows)


def convert(
    source: Any,
    *,
    labels: Sequence[Any] | None = None,
    input_shape: Sequence[int] | None = None,
    verify: Any = None,
) -> Model:
    """One model for a source, or for a pipeline or list of sources that feed each other.

    A source is an msense front end, classifier or model, a fitted scikit-learn estimator, or the
    path of an .onnx, .tflite or .msense file.

    Args:
        labels: names for the columns of the output.
        input_shape: of one example, where a file leaves it open.
        verify: sample inputs. The source runs them too, and the model's `largest_difference`
            says how far apart the two came.
    """
    given = [
        step
        for part in (source if isinstance(source, list | tuple) else [source])
        for step in steps_of(part)
    ]
    if not given:
        raise ValueError("there is nothing to convert")
    sources, steps = map(list, zip(*(_opened(step, input_shape) for step in given), strict=True))
    dtype = np.float32 if getattr(verify, "dtype", None) == np.float32 else np.float64
    model = _chain(steps, labels, dtype)
    if verify is not None:
        model.largest_difference = largest_difference(model, sources, verify)
    return model

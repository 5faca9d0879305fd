"""Models that give the rows on which novelty is measured."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import runtime
from msense.arrays import Floats
from msense.model import Model

# Twice the longest length then adds 0.04 to a cosine distance, and ten times adds 0.42.
_LENGTH_WEIGHT = 0.4


def examples_of(rows: Floats, numbers: NDArray[Any]) -> tuple[Any, ...]:
    """As the bindings take them."""
    return rows, numbers, np.ones(numbers.max() + 1), None


def first_stages(model: Model, count: int) -> Model:
    builder = native.builder_new(model.width, model.rate)
    native.add_part(builder, model.handle, 0, count)
    return Model(native.builder_finish(builder), takes_rows=model.takes_rows)


def chain(*models: Model) -> Any:
    """A builder that has the stages of each in turn."""
    builder = native.builder_new(models[0].width, models[0].rate)
    for model in models:
        native.add_model(builder, model.handle, False)
    return builder


def hidden_layer(network: Model) -> Model:
    """The model up to what its last dense layer reads: an embedding for `OpenWorldClassifier`."""
    inputs = [stage.inputs[0] for stage in network.stages if stage.kind == "dense"]
    if not inputs or inputs[-1] == 0:
        raise ValueError("the model has no hidden layer before a float dense layer")
    return first_stages(network, inputs[-1])


def whitening(rows: Floats, numbers: NDArray[Any], config: Any) -> Model:
    builder = native.builder_new(rows.shape[1], 0)
    native.train_whitening(builder, examples_of(rows, numbers), config, runtime.context())
    return Model(native.builder_finish(builder))


def standardizing(rows: Floats) -> Model:
    builder = native.builder_new(rows.shape[1], 0)
    native.train_scale(builder, rows, runtime.context())
    return Model(native.builder_finish(builder))


def shifting(origin: Floats) -> Model:
    builder = native.builder_new(len(origin), 0)
    native.add_scale(builder, origin[np.newaxis], np.ones((1, len(origin))))
    return Model(native.builder_finish(builder))


def with_excess_length(scaler: Model, rows: Floats) -> Model:
    """Adds the column of the polar metric, which is 0 for all of these rows."""
    longest = float(np.linalg.norm(scaler.run(rows), axis=1).max())
    builder = chain(scaler)
    native.add_excess_length(builder, longest or 1, _LENGTH_WEIGHT)
    return Model(native.builder_finish(builder))

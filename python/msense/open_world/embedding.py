"""Models that give the rows on which novelty is measured."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import runtime
from msense.arrays import Floats
from msense.building.examples import labelled
from msense.building.parts import chain, first_stages
from msense.model import Model

# Twice the longest length then adds 0.04 to a cosine distance, and ten times adds 0.42.
_LENGTH_WEIGHT = 0.4


def hidden_layer(network: Model) -> Model:
    """The model up to what its last dense layer reads: an embedding for `OpenWorldClassifier`."""
    inputs = [stage.inputs[0] for stage in network.stages if stage.kind == "dense"]
    if not inputs or inputs[-1] == 0:
        raise ValueError("the model has no hidden layer before a float dense layer")
    return first_stages(network, inputs[-1])


def _scaler(add_stage: Any, width: int, *arguments: Any) -> Model:
    builder = native.builder_new(width, 0)
    add_stage(builder, *arguments)
    return Model(native.builder_finish(builder))


def whitening(rows: Floats, numbers: NDArray[Any], config: Any) -> Model:
    examples = labelled(rows, numbers)
    return _scaler(native.train_whitening, rows.shape[1], examples, config, runtime.context())


def standardizing(rows: Floats) -> Model:
    return _scaler(native.train_scale, rows.shape[1], rows, runtime.context())


def shifting(origin: Floats) -> Model:
    return _scaler(native.add_scale, len(origin), [origin], [np.ones_like(origin)])


def with_excess_length(scaler: Model, rows: Floats) -> Model:
    """Adds the column of the polar metric, which is 0 for all of these rows."""
    longest = float(np.linalg.norm(scaler.run(rows), axis=1).max())
    builder = chain(scaler)
    native.add_excess_length(builder, longest or 1, _LENGTH_WEIGHT)
    return Model(native.builder_finish(builder))

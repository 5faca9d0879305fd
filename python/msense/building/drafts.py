"""Untrained networks, for the library to train."""

from collections.abc import Sequence
from typing import Any

from msense import _native as native
from msense import runtime
from msense.arrays import Floats
from msense.layers import Dense, Layer, add_all


def draft(
    layers: Sequence[Layer],
    rows: Floats,
    shape: Sequence[int],
    outputs: int,
    standardize: bool = True,
) -> Any:
    """A builder with a scaler for each channel of those rows, the layers, and an output layer."""
    builder = native.builder_new(rows.shape[1], 0)
    if standardize:
        native.train_scale(builder, rows.reshape(-1, shape[-1]), runtime.context())
    add_all([*layers, Dense(outputs, "linear")], builder, tuple(map(int, shape)))
    return builder

"""The TFLite operators, as its schema and reference kernels define them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

from msense import _native as native
from msense.building.geometry import Axis
from msense.conversion import graph
from msense.conversion.errors import UnsupportedError
from msense.conversion.graph import Tensor, Weights
from msense.conversion.operands import Operands, activation, hard_swish

_FUSED = {
    tflite.ActivationFunctionType.NONE: native.IDENTITY,
    tflite.ActivationFunctionType.RELU: native.RELU,
    tflite.ActivationFunctionType.RELU6: native.RELU6,
    tflite.ActivationFunctionType.TANH: native.TANH,
}

# The converter gives every Keras LSTM this clip, which the trained layer did not have.
_USUAL_CELL_CLIP = 10


@dataclass(frozen=True)
class Call(Operands):
    options: Any
    steps: NDArray[Any] | None  # of the second input, if it was int8

    def weights(self, values: NDArray[Any]) -> Weights:
        return Weights(
            values, None if self.steps is None else np.broadcast_to(self.steps, values.shape[-1])
        )

    def fused(self, result: Tensor) -> Tensor:
        if self.options.FusedActivationFunction() not in _FUSED:
            raise UnsupportedError("its fused activation must be ReLU, ReLU6 or tanh")
        return graph.activated(result, _FUSED[self.options.FusedActivationFunction()])

    def slide(
        self, kernel: tuple[int, ...], layer: Callable[[Tensor, list[Axis]], Tensor]
    ) -> Tensor:
        x, options = self.inputs[0], self.options
        if x.shape[0] != 1:
            raise UnsupportedError("it must slide over one example")
        dilated = hasattr(options, "DilationHFactor")
        dilations = (options.DilationHFactor(), options.DilationWFactor()) if dilated else (1, 1)
        axes = list(
            map(Axis, x.shape[1:3], kernel, (options.StrideH(), options.StrideW()), dilations)
        )
        result = layer(
            x.viewed(x.index[0]),
            [axis.same() for axis in axes] if options.Padding() == tflite.Padding.SAME else axes,
        )
        return self.fused(result.viewed(result.index[np.newaxis]))


def _conv(call: Call, values: NDArray[Any]) -> Tensor:
    groups = call.inputs[0].shape[-1] // values.shape[2]
    return call.slide(
        values.shape[:2],
        lambda image, axes: graph.convolved(
            image, call.weights(values), call.constant(2, 0), axes, groups
        ),
    )


def _pool(call: Call, pooling: int) -> Tensor:
    kernel = call.options.FilterHeight(), call.options.FilterWidth()
    return call.slide(kernel, lambda image, axes: graph.pooled(image, axes, pooling))


def _fully_connected(call: Call) -> Tensor:
    x, weights = call.inputs[0], call.weights(call.constant(1).T)
    rows = x if call.options.KeepNumDims() else x.viewed(x.index.reshape(-1, len(weights.values)))
    return call.fused(graph.dense(rows, weights, call.constant(2, 0)))


def _lstm(call: Call) -> Tensor:
    """Inputs 1 to 4 are the input's weights, 5 to 8 the state's and 12 to 15 the biases."""
    x, options = call.inputs[0], call.options
    extras = [call.constant(position) for position in (9, 10, 11, 16, 17, 20, 21, 22, 23)]
    if (
        call.constant(1) is None
        or any(extra is not None for extra in extras)
        or options.FusedActivationFunction() != tflite.ActivationFunctionType.TANH
    ):
        raise UnsupportedError(
            "it must be a plain LSTM, without peepholes, projection or normalisation"
        )
    steps = x.shape[0 if options.TimeMajor() else 1]
    # A cell's memory grows by at most 1 a step, so a clip beyond that can never apply.
    if x.index.size != steps * x.shape[-1] or 0 < options.CellClip() < min(steps, _USUAL_CELL_CLIP):
        raise UnsupportedError("it must take one sequence, and not clip its cells")
    inputs, state, bias = (
        np.concatenate([call.constant(first + gate) for gate in range(4)]) for first in (1, 5, 12)
    )
    result = graph.recurred(
        x.viewed(x.index.reshape(steps, -1)),
        native.LSTM,
        inputs.T,
        state.T,
        np.stack([bias, 0 * bias]),
    )
    return result.viewed(result.index.reshape(*x.shape[:2], -1))


def _joined(call: Call, join: Callable[..., NDArray[Any]]) -> Any:
    if not any(isinstance(value, Tensor) for value in call.inputs):
        return join(call.inputs, call.options.Axis())
    node, indices = graph.side_by_side(call.inputs)
    return Tensor(node, join(indices, call.options.Axis()))


def _strided_slice(x: NDArray[Any], call: Call) -> NDArray[Any]:
    options = call.options
    if options.EllipsisMask() or options.NewAxisMask() or options.Offset():
        raise UnsupportedError("it must have no ellipsis, new axis or offset")
    parts = [
        begin
        if options.ShrinkAxisMask() >> axis & 1
        else slice(
            None if options.BeginMask() >> axis & 1 else begin,
            None if options.EndMask() >> axis & 1 else end,
            step,
        )
        for axis, (begin, end, step) in enumerate(zip(*map(call.constant, (1, 2, 3)), strict=True))
    ]
    return np.asarray(x[tuple(parts)])


def _mover(move: Callable[[NDArray[Any], Call], NDArray[Any]]) -> Callable[[Call], Any]:
    def operator(call: Call) -> Any:
        x = call.inputs[0]
        return x.viewed(move(x.index + 1, call) - 1) if isinstance(x, Tensor) else move(x, call)

    return operator


def _reduce(pooling: int) -> Callable[[Call], Tensor]:
    return lambda call: graph.reduced(
        call.inputs[0], np.ravel(call.constant(1)).tolist(), call.options.KeepDims(), pooling
    )


def _softmax(call: Call) -> Tensor:
    beta = call.options.Beta()
    return graph.softmax(call.inputs[0] if beta == 1 else graph.affine(call.inputs[0], beta))


def _padded(x: NDArray[Any], call: Call) -> NDArray[Any]:
    graph.check_size(x.shape + call.constant(1).sum(axis=1, dtype=np.int64))
    return np.pad(x, call.constant(1))


OPERATORS: dict[str, Callable[[Call], Any]] = {
    "CONV_2D": lambda call: _conv(call, np.moveaxis(call.constant(1), 0, -1)),
    "DEPTHWISE_CONV_2D": lambda call: _conv(call, np.moveaxis(call.constant(1), 0, 2)),
    "FULLY_CONNECTED": _fully_connected,
    "MAX_POOL_2D": lambda call: _pool(call, native.MAX_POOL),
    "AVERAGE_POOL_2D": lambda call: _pool(call, native.MEAN_POOL),
    "MEAN": _reduce(native.MEAN_POOL),
    "REDUCE_MAX": _reduce(native.MAX_POOL),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": _lstm,
    "ADD": lambda call: call.fused(graph.combined(call.inputs[0], call.inputs[1], native.ADD)),
    "MUL": lambda call: call.fused(graph.combined(call.inputs[0], call.inputs[1], native.MULTIPLY)),
    "SUB": lambda call: call.fused(graph.subtracted(*call.inputs)),
    "CONCATENATION": lambda call: call.fused(_joined(call, np.concatenate)),
    "PACK": lambda call: _joined(call, np.stack),
    "RELU": activation(native.RELU),
    "RELU6": activation(native.RELU6),
    "LOGISTIC": activation(native.SIGMOID),
    "TANH": activation(native.TANH),
    "ELU": activation(native.ELU),
    "GELU": lambda call: graph.gelu(
        call.inputs[0], bool(call.options and call.options.Approximate())
    ),
    "LEAKY_RELU": lambda call: graph.affine(call.inputs[0], slope=call.options.Alpha()),
    "PRELU": lambda call: graph.affine(call.inputs[0], slope=call.constant(1)),
    "HARD_SWISH": hard_swish,
    "SOFTMAX": _softmax,
    "LOG_SOFTMAX": lambda call: graph.softmax(call.inputs[0], form=native.LOG_SOFTMAX),
    # Every tensor is rounded as its own type says, which leaves these nothing to do.
    "QUANTIZE": lambda call: call.inputs[0],
    "DEQUANTIZE": lambda call: call.inputs[0],
    "SHAPE": lambda call: np.array(call.inputs[0].shape),
    "RESHAPE": _mover(
        lambda x, call: x.reshape(
            call.constant(1) if len(call.inputs) > 1 else call.options.NewShapeAsNumpy()
        )
    ),
    "SQUEEZE": _mover(
        lambda x, call: x.squeeze(
            tuple(call.options.SqueezeDimsAsNumpy()) if call.options.SqueezeDimsLength() else None
        )
    ),
    "EXPAND_DIMS": _mover(lambda x, call: np.expand_dims(x, call.constant(1).item())),
    "TRANSPOSE": _mover(lambda x, call: x.transpose(call.constant(1))),
    "PAD": _mover(_padded),
    "REVERSE_V2": _mover(lambda x, call: np.flip(x, tuple(call.constant(1)))),
    "STRIDED_SLICE": _mover(_strided_slice),
}

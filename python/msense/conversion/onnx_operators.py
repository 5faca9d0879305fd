"""The ONNX operators that compute, as the specification defines them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from msense import _native as native
from msense.building.geometry import Axis
from msense.conversion import graph
from msense.conversion.errors import UnsupportedError
from msense.conversion.graph import Tensor, Weights
from msense.conversion.operands import Operands, activation, hard_swish

_BACKWARDS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}


@dataclass(frozen=True)
class Call(Operands):
    attributes: dict[str, Any]
    steps: NDArray[Any] | None  # of the second input's elements, if they were int8
    opset: int

    def get(self, name: str, default: Any = None, position: int | None = None) -> Any:
        """An attribute, which later opsets may have made the input at `position`."""
        value = self.attributes.get(name, default)
        return value if position is None else self.constant(position, value)

    def require(self, **wanted: Any) -> None:
        for name, value in wanted.items():
            if self.attributes.get(name, value) != value:
                raise UnsupportedError(f"its {name} must be {value}")

    def weights(self, arrange: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray) -> Weights:
        values = arrange(self.constant(1))
        steps = None if self.steps is None else arrange(self.steps).reshape(-1, values.shape[-1])
        return Weights(
            values, steps[0] if steps is not None and (steps == steps[0]).all() else None
        )


@dataclass(frozen=True)
class Choice:
    """The class with the highest score, as a classifier's label output has it."""

    scores: Tensor
    classes: NDArray[Any]


def _axes(call: Call, kernel: Any) -> list[Axis]:
    sizes = call.inputs[0].shape[2:]
    if call.inputs[0].shape[0] != 1 or len(sizes) not in (1, 2):
        raise UnsupportedError("it must slide in one or two dimensions over one example")
    ones = [1] * len(sizes)
    pads = np.reshape(call.get("pads", [0] * 2 * len(sizes)), (2, -1))
    settings = zip(
        sizes, kernel, call.get("strides", ones), call.get("dilations", ones), *pads, strict=True
    )
    axes = [Axis(*map(int, values)) for values in settings]
    padding = call.get("auto_pad", "NOTSET")
    return (
        [axis.same(extra_first=padding == "SAME_LOWER") for axis in axes]
        if padding.startswith("SAME")
        else axes
    )


def _channels_last(call: Call) -> Tensor:
    x: Tensor = call.inputs[0]
    return x.viewed(np.moveaxis(x.index[0], 0, -1))


def _channels_first(image: Tensor) -> Tensor:
    return image.viewed(np.moveaxis(image.index, -1, 0)[np.newaxis])


def _conv(call: Call) -> Tensor:
    weights = call.weights(lambda w: np.moveaxis(w, (0, 1), (-1, -2)))
    axes = _axes(call, weights.values.shape[:-2])
    return _channels_first(
        graph.convolved(
            _channels_last(call), weights, call.constant(2, 0), axes, call.get("group", 1)
        )
    )


def _rounding_up(axis: Axis) -> Axis:
    """With the padding for one more output, if any input is left over and it starts within that."""
    missing = (axis.reach - axis.before - axis.size - axis.after) % axis.stride
    more = replace(axis, after=axis.after + missing)
    return more if (more.outputs - 1) * axis.stride < axis.before + axis.size else axis


def _pool(call: Call, pooling: int) -> Tensor:
    axes = _axes(call, call.get("kernel_shape"))
    padded = call.get("count_include_pad") and any(axis.before or axis.after for axis in axes)
    grown = list(map(_rounding_up, axes)) if call.get("ceil_mode") else axes
    if padded and grown != axes:
        raise UnsupportedError("it cannot both count its padding and round its size up")
    return _channels_first(
        graph.pooled(_channels_last(call), grown, native.PADDED_MEAN_POOL if padded else pooling)
    )


def _global_pool(call: Call, pooling: int) -> Tensor:
    return graph.reduced(call.inputs[0], range(2, len(call.inputs[0].shape)), True, pooling)


def _reduce(call: Call, pooling: int) -> Tensor:
    call.require(noop_with_empty_axes=0)
    axes = np.ravel(call.get("axes", [], position=1)).tolist() or range(len(call.inputs[0].shape))
    return graph.reduced(call.inputs[0], axes, bool(call.get("keepdims", 1)), pooling)


def _sum(call: Call) -> Tensor:
    mean = _reduce(call, native.MEAN_POOL)
    return graph.affine(mean, call.inputs[0].index.size / mean.index.size)


def _gemm(call: Call) -> Tensor:
    call.require(transA=0)
    product = graph.dense(
        call.inputs[0], call.weights(np.transpose if call.get("transB") else np.asarray)
    )
    return graph.affine(product, call.get("alpha", 1), call.constant(2, 0) * call.get("beta", 1))


def _matmul(call: Call) -> Tensor:
    if np.ndim(call.constant(1)) != 2:
        raise UnsupportedError("its second input must be a constant matrix")
    return graph.dense(call.inputs[0], call.weights())


def _batch_norm(call: Call) -> Tensor:
    call.require(training_mode=0)
    per_channel = (-1, *[1] * (len(call.inputs[0].shape) - 2))
    scale, bias, mean, variance = (
        call.constant(i).astype(float).reshape(per_channel) for i in range(1, 5)
    )
    gain = scale / np.sqrt(variance + call.get("epsilon", 1e-5))
    return graph.affine(call.inputs[0], gain, bias - mean * gain)


def _softmax(call: Call, form: int) -> Tensor:
    x: Tensor = call.inputs[0]
    if call.opset >= 13:
        return graph.softmax(x, call.get("axis", -1), form)
    flat = graph.softmax(x.viewed(x.index.reshape(*x.shape[: call.get("axis", 1)], -1)), -1, form)
    return flat.viewed(flat.index.reshape(x.shape))


def _rounded(call: Call) -> Tensor:
    scale, zero = call.constant(1), call.constant(2, np.uint8(0))
    if scale.size != 1 or zero.dtype not in (np.int8, np.uint8) or call.get("output_dtype"):
        raise UnsupportedError("activations must be 8-bit, with one scale")
    return graph.rounded(
        call.inputs[0], scale.item(), zero.item() - (128 if zero.dtype == np.uint8 else 0)
    )


def _recurrent(call: Call, cell: int, gates: list[int], activations: list[str]) -> list[Any]:
    """`gates` puts ONNX's order into msense's."""
    x: Tensor = call.inputs[0]
    batch_first = call.get("layout", 0)
    directions = _BACKWARDS[call.get("direction", "forward")]
    call.require(activations=activations * len(directions), clip=None, input_forget=0)
    if cell == native.GRU and not call.get("linear_before_reset"):
        raise UnsupportedError("its linear_before_reset must be 1, as PyTorch and Keras have it")
    steps = x.shape[batch_first]
    if x.shape[1 - batch_first] != 1 or np.any(call.constant(4, steps) != steps):
        raise UnsupportedError("it must take one whole sequence; export it batch first")
    if any(np.any(call.constant(position, 0)) for position in (5, 6, 7)):
        raise UnsupportedError("it must start from a state of zeros, and have no peepholes")

    def ordered(matrix: NDArray[Any]) -> NDArray[Any]:
        return matrix.reshape(len(gates), -1, matrix.shape[-1])[gates].reshape(matrix.shape).T

    biases = call.constant(3, np.zeros((len(directions), 2 * call.constant(1).shape[1])))
    sequences = [
        graph.recurred(
            x.viewed(x.index.reshape(steps, -1)),
            cell,
            ordered(w),
            ordered(r),
            ordered(b.reshape(2, -1).T),
            backwards,
        )
        for w, r, b, backwards in zip(
            call.constant(1), call.constant(2), biases, directions, strict=True
        )
    ]
    ends = [
        s.viewed(s.index[0 if backwards else -1])
        for s, backwards in zip(sequences, directions, strict=True)
    ]
    results = []
    for parts, axis, batch_axis in (sequences, 1, 2), (ends, 0, 1):
        node, indices = (
            graph.side_by_side(parts) if len(parts) > 1 else (parts[0].node, [parts[0].index])
        )
        results.append(
            Tensor(node, np.expand_dims(np.stack(indices, axis), 0 if batch_first else batch_axis))
        )
    return results


def _concat(call: Call) -> Tensor:
    node, indices = graph.side_by_side(call.inputs)
    return Tensor(node, np.concatenate(indices, call.get("axis")))


def _arg_max(call: Call) -> Choice:
    call.require(select_last_index=0)
    x: Tensor = call.inputs[0]
    if x.shape[call.get("axis", 0)] != x.index.size:
        raise UnsupportedError("it must choose among all of its input")
    return Choice(x, np.arange(x.index.size))


def _classes(call: Call) -> NDArray[Any]:
    return np.array(
        next(value for name, value in call.attributes.items() if name.startswith("classlabels"))
    )


def _linear(call: Call) -> Tensor:
    x = call.inputs[0]
    weights = np.reshape(call.get("coefficients"), (-1, x.shape[-1])).T
    scores = graph.dense(x, Weights(weights), call.get("intercepts", 0))
    match call.get("post_transform"):
        case "SOFTMAX":
            return graph.softmax(scores)
        case "LOGISTIC":
            return graph.activated(scores, native.SIGMOID)
    call.require(post_transform="NONE")
    return scores


def _linear_classifier(call: Call) -> list[Any]:
    scores, classes = _linear(call), _classes(call)
    if scores.shape[-1] != len(classes):
        raise UnsupportedError("it must have coefficients for each class")
    return [Choice(scores, classes), scores]


def _normalizer(call: Call) -> Tensor:
    """skl2onnx puts one after probabilities, which it leaves as they are."""
    x: Tensor = call.inputs[0]
    if call.get("norm") != "L1" or not (
        x.node.op == "softmax" or (x.node.activation == native.SIGMOID and x.node.width == 2)
    ):
        raise UnsupportedError("it must follow a classifier's probabilities")
    return x


def _cast(call: Call) -> Any:
    floats = TensorProto.FLOAT, TensorProto.DOUBLE
    if isinstance(call.inputs[0], Tensor) and call.get("to") not in floats:
        raise UnsupportedError("it must keep a tensor in floating point")
    return call.inputs[0]


def _elu(call: Call) -> Tensor:
    elu, alpha = graph.activated(call.inputs[0], native.ELU), call.get("alpha", 1)
    return elu if alpha == 1 else graph.affine(elu, slope=alpha)


OPERATORS: dict[str, Callable[[Call], Any]] = {
    "Conv": _conv,
    "Gemm": _gemm,
    "MatMul": _matmul,
    "BatchNormalization": _batch_norm,
    "MaxPool": lambda call: _pool(call, native.MAX_POOL),
    "AveragePool": lambda call: _pool(call, native.MEAN_POOL),
    "GlobalMaxPool": lambda call: _global_pool(call, native.MAX_POOL),
    "GlobalAveragePool": lambda call: _global_pool(call, native.MEAN_POOL),
    "ReduceMax": lambda call: _reduce(call, native.MAX_POOL),
    "ReduceMean": lambda call: _reduce(call, native.MEAN_POOL),
    "ReduceSum": _sum,
    "LSTM": lambda call: _recurrent(call, native.LSTM, [0, 2, 3, 1], ["Sigmoid", "Tanh", "Tanh"]),
    "GRU": lambda call: _recurrent(call, native.GRU, [1, 0, 2], ["Sigmoid", "Tanh"]),
    "Add": lambda call: graph.combined(call.inputs[0], call.inputs[1], native.ADD),
    "Mul": lambda call: graph.combined(call.inputs[0], call.inputs[1], native.MULTIPLY),
    "Sub": lambda call: graph.subtracted(*call.inputs),
    "Div": lambda call: graph.affine(call.inputs[0], 1 / call.constant(1).astype(float)),
    "Neg": lambda call: graph.affine(call.inputs[0], -1),
    "Concat": _concat,
    "Relu": activation(native.RELU),
    "Sigmoid": activation(native.SIGMOID),
    "Tanh": activation(native.TANH),
    "Erf": activation(native.ERF),
    "Elu": _elu,
    "Gelu": lambda call: graph.gelu(call.inputs[0], call.get("approximate") == "tanh"),
    "LeakyRelu": lambda call: graph.affine(call.inputs[0], slope=call.get("alpha", 0.01)),
    "PRelu": lambda call: graph.affine(call.inputs[0], slope=call.constant(1)),
    "Clip": lambda call: graph.clipped(
        call.inputs[0], float(call.get("min", -np.inf, 1)), float(call.get("max", np.inf, 2))
    ),
    "HardSigmoid": lambda call: graph.hard_sigmoid(
        call.inputs[0], call.get("alpha", 0.2), call.get("beta", 0.5)
    ),
    "HardSwish": hard_swish,
    "Softmax": lambda call: _softmax(call, native.SOFTMAX),
    "LogSoftmax": lambda call: _softmax(call, native.LOG_SOFTMAX),
    "QuantizeLinear": _rounded,
    "DequantizeLinear": _rounded,
    "Dropout": lambda call: call.inputs[0],
    "Cast": _cast,
    "CastLike": lambda call: call.inputs[0],
    # What skl2onnx puts around a network.
    "Scaler": lambda call: graph.affine(
        graph.affine(call.inputs[0], shift=-np.array(call.get("offset"))), call.get("scale")
    ),
    "LinearClassifier": _linear_classifier,
    "LinearRegressor": _linear,
    "Normalizer": _normalizer,
    "ArgMax": _arg_max,
    "ArrayFeatureExtractor": lambda call: Choice(call.inputs[1].scores, call.constant(0)),
    "ZipMap": lambda call: call.inputs[0],
}

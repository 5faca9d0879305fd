"""A network on its way in, whatever format it came from.

A `Tensor` is a `Node`, which will be a stage, and an array that says where in that stage's row each
element lies. Reshaping, transposing and slicing only rearrange that array. Data moves when a layer
needs its input in an order that it is not in, which for most networks is never.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from msense import _native as native
from msense.building.geometry import SINGLE, Axis
from msense.conversion.errors import UnsupportedError

Index = NDArray[np.int64]


@dataclass(eq=False)
class Node:
    op: str
    inputs: list["Node"]
    width: int
    args: dict[str, Any] = field(default_factory=dict)
    activation: int = native.IDENTITY


@dataclass(frozen=True, eq=False)
class Tensor:
    node: Node
    index: Index  # -1 stands for a zero

    @property
    def shape(self) -> tuple[int, ...]:
        return self.index.shape

    def viewed(self, index: ArrayLike) -> "Tensor":
        return Tensor(self.node, np.asarray(index))

    def is_whole(self) -> bool:
        """Whether it has each element of its node once."""
        return np.array_equal(np.sort(self.index, axis=None), np.arange(self.node.width))


def check_size(shape: Sequence[int]) -> None:
    """For a shape that a file states, before anything of it is made."""
    if math.prod(map(int, shape)) > native.MAX_WIDTH:
        raise UnsupportedError(f"a tensor of the shape {tuple(shape)} is too large")


def new(op: str, inputs: list[Node], shape: Sequence[int], **args: Any) -> Tensor:
    check_size(shape)
    width = math.prod(shape)
    if width <= 0:
        raise UnsupportedError(f"a tensor of the shape {tuple(shape)} is empty")
    return Tensor(Node(op, inputs, width, args), np.arange(width).reshape(shape))


def laid_out(tensor: Tensor) -> Node:
    """A node whose row is the tensor's elements in order."""
    node, order = tensor.node, tensor.index.ravel()
    if np.array_equal(order, np.arange(node.width)):
        return node
    if node.op == "recurrent" and node.args["all_steps"]:
        steps = np.arange(node.width).reshape(node.args["steps"], -1)
        last = steps[0 if node.args["backwards"] else -1]
        if np.array_equal(order, last):
            return Node(node.op, node.inputs, len(last), node.args | {"all_steps": False})
    columns = int(order[1]) if len(order) == node.width > 1 else 0
    if (
        columns > 0
        and node.width % columns == 0
        and np.array_equal(order, np.arange(node.width).reshape(-1, columns).T.ravel())
    ):
        moved = new("transpose", [node], order.shape, rows=node.width // columns)
    else:
        moved = new("select", [node], order.shape, columns=order)
    # Rounding again loses nothing, and lets an int8 layer follow.
    return (rounded(moved, **node.inputs[0].args) if node.op == "dequantize" else moved).node


def whole(tensor: Tensor) -> Tensor:
    return (
        tensor
        if tensor.is_whole()
        else Tensor(laid_out(tensor), np.arange(tensor.index.size).reshape(tensor.shape))
    )


def _each(tensor: Tensor, op: str, *others: Node, **args: Any) -> Tensor:
    """An operation on every element of a whole tensor, which can leave them where they lie."""
    return Tensor(Node(op, [tensor.node, *others], tensor.node.width, args), tensor.index)


def _period(values: NDArray[Any]) -> int:
    """After how many columns they repeat."""
    width = values.shape[-1]
    divisors = np.flatnonzero(width % np.arange(1, width + 1) == 0) + 1
    return next(
        int(p) for p in divisors if np.array_equal(values[..., p:], values[..., : width - p])
    )


def _as_stored(tensor: Tensor, values: ArrayLike) -> NDArray[Any]:
    """A value for each element of a whole tensor, in its node's order."""
    return np.broadcast_to(values, tensor.shape).ravel()[np.argsort(tensor.index, axis=None)]


def _broadcast(tensor: Tensor, *shapes: tuple[int, ...]) -> Tensor:
    return whole(
        tensor.viewed(np.broadcast_to(tensor.index, np.broadcast_shapes(tensor.shape, *shapes)))
    )


def activated(tensor: Tensor, activation: int) -> Tensor:
    if activation == native.IDENTITY:
        return tensor
    result = _each(whole(tensor), "activate")
    result.node.activation = activation
    return result


def affine(
    tensor: Tensor, gain: ArrayLike = 1, shift: ArrayLike = 0, slope: ArrayLike | None = None
) -> Tensor:
    """x gain + shift, times the slope where that is negative."""
    parts = [gain, shift] if slope is None else [gain, shift, slope]
    tensor = _broadcast(tensor, *map(np.shape, parts))
    terms = np.array([_as_stored(tensor, part) for part in parts], float)
    return _each(tensor, "affine", terms=terms[:, : _period(terms)])


def clipped(tensor: Tensor, low: float, high: float) -> Tensor:
    """Made of ReLUs. Limits near the largest float are none."""
    if (low, high) == (0, 6):
        return activated(tensor, native.RELU6)
    for limit, side in (low, 1), (high, -1):
        if limit == 0 and side == 1:
            tensor = activated(tensor, native.RELU)
        elif abs(limit) < 1e38:  # max(x, limit) = x + relu(limit - x), exact where x is kept
            excess = activated(affine(tensor, -side, side * limit), native.RELU)
            tensor = combined(tensor, affine(excess, side), native.ADD)
    return tensor


def hard_sigmoid(tensor: Tensor, slope: float = 1 / 6, shift: float = 0.5) -> Tensor:
    return affine(activated(affine(tensor, 6 * slope, 6 * shift), native.RELU6), 1 / 6)


def gelu(tensor: Tensor, approximate: bool) -> Tensor:
    if approximate:
        factor = affine(
            combined(tensor, tensor, native.MULTIPLY),
            0.044715 * math.sqrt(2 / math.pi),
            math.sqrt(2 / math.pi),
        )
        curve = activated(combined(tensor, factor, native.MULTIPLY), native.TANH)
    else:
        curve = activated(affine(tensor, math.sqrt(0.5)), native.ERF)
    return combined(tensor, affine(curve, 0.5, 0.5), native.MULTIPLY)


def combined(first: Any, second: Any, operation: int) -> Tensor:
    """The sum or product of two tensors, or of a tensor and a constant, with broadcasting."""
    if not isinstance(first, Tensor) or (
        isinstance(second, Tensor) and second.index.size > first.index.size
    ):
        first, second = second, first
    if not isinstance(second, Tensor):
        return affine(first, shift=second) if operation == native.ADD else affine(first, second)
    first = _broadcast(first, second.shape)
    order = _as_stored(first, second.index)
    return _each(
        first, "combine", laid_out(second.viewed(order[: _period(order)])), operation=operation
    )


def subtracted(first: Any, second: Any) -> Tensor:
    return combined(
        first, affine(second, -1) if isinstance(second, Tensor) else -np.asarray(second), native.ADD
    )


def rounded(tensor: Tensor, scale: float, zero: int) -> Tensor:
    """Quantized to int8 and back. Where an int8 layer is on either side, lowering drops a half."""
    node, args = tensor.node, {"scale": float(scale), "zero": int(zero)}
    if node.op == "softmax" or (node.op == "dequantize" and node.inputs[0].args == args):
        return tensor  # probabilities are more use unrounded
    return _each(_each(whole(tensor), "quantize", **args), "dequantize")


def side_by_side(tensors: Sequence[Any]) -> tuple[Node, list[Index]]:
    """A node with all their elements, and where each one's lie in it."""
    if not all(isinstance(tensor, Tensor) for tensor in tensors):
        raise UnsupportedError("it joins a constant to a tensor")
    first, *others = map(whole, tensors)
    node, indices = first.node, [first.index]
    for tensor in others:
        indices.append(tensor.index + node.width)
        node = Node("join", [node, tensor.node], node.width + tensor.node.width)
    return node, indices


@dataclass(frozen=True)
class Weights:
    """Their last axis is the filters. If they were int8, `steps` has each filter's scale."""

    values: NDArray[Any]
    steps: NDArray[Any] | None = None


def convolved(
    image: Tensor, weights: Weights, bias: ArrayLike, axes: Sequence[Axis], groups: int = 1
) -> Tensor:
    """From height x width x channels, with kernel rows x columns x channels x filters."""
    filters = weights.values.shape[-1]
    return new(
        "conv",
        [laid_out(image)],
        (*(axis.outputs for axis in axes), filters),
        axes=axes,
        channels=image.shape[-1],
        groups=groups,
        weights=weights.values.reshape(-1, filters).astype(float),
        steps=weights.steps,
        bias=np.broadcast_to(np.ravel(bias), filters).astype(float),
    )


def dense(tensor: Tensor, weights: Weights, bias: ArrayLike = 0) -> Tensor:
    """Along the last axis. The weights take up any reordering of a single vector."""
    *leading, depth = tensor.shape
    rows = tensor.viewed(tensor.index.reshape(-1, depth))
    if len(rows.index) == 1 and rows.is_whole():
        weights = Weights(weights.values[np.argsort(rows.index[0])], weights.steps)
        rows = rows.viewed(np.arange(depth)[np.newaxis])
    result = convolved(rows, weights, bias, (SINGLE, Axis(len(rows.index))))
    return result.viewed(result.index.reshape(*leading, -1))


def pooled(image: Tensor, axes: Sequence[Axis], pooling: int) -> Tensor:
    shape = (*(axis.outputs for axis in axes), image.shape[-1])
    return new("pool", [laid_out(image)], shape, axes=axes, channels=shape[-1], pooling=pooling)


def reduced(tensor: Tensor, axes: Sequence[int], keep: bool, pooling: int) -> Tensor:
    """The mean or maximum over some axes, as a global pool over the elements where they lie."""
    over = sorted(int(axis) % tensor.index.ndim for axis in axes)
    shape = [
        1 if axis in over else size
        for axis, size in enumerate(tensor.shape)
        if keep or axis not in over
    ]
    columns = np.moveaxis(tensor.index, over, range(len(over))).reshape(-1, math.prod(shape))
    order = np.argsort(columns[0])
    count = len(columns)
    result = pooled(
        tensor.viewed(np.sort(columns[:, order], axis=0)), (SINGLE, Axis(count, count)), pooling
    )
    return result.viewed(np.argsort(order).reshape(shape))


def softmax(tensor: Tensor, axis: int = -1, form: int = native.SOFTMAX) -> Tensor:
    moved = tensor.viewed(np.moveaxis(tensor.index, axis, -1))
    result = new("softmax", [laid_out(moved)], moved.shape, group=moved.shape[-1], form=form)
    return result.viewed(np.moveaxis(result.index, -1, axis))


def recurred(
    steps: Tensor,
    cell: int,
    inputs: NDArray[Any],
    state: NDArray[Any],
    bias: NDArray[Any],
    backwards: bool = False,
) -> Tensor:
    """From steps x inputs to steps x units, with the matrices that `msense_add_recurrent` takes."""
    count = steps.shape[0]
    settings = {"cell": cell, "steps": count, "all_steps": True, "backwards": backwards}
    return new(
        "recurrent",
        [laid_out(steps)],
        (count, len(state)),
        matrices=(inputs, state, bias),
        **settings,
    )

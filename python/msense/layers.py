"""Layers. Shapes leave out the batch, and have their channels last."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Protocol

import numpy as np

from msense import _native as native
from msense.building.geometry import Axis, native_geometry
from msense.settings import choose, configure, whole

Shape = tuple[int, ...]
Sizes = int | tuple[int, ...]

ACTIVATIONS = {
    "linear": native.IDENTITY,
    "relu": native.RELU,
    "relu6": native.RELU6,
    "elu": native.ELU,
    "sigmoid": native.SIGMOID,
    "tanh": native.TANH,
}


class Layer(Protocol):
    def add_to(self, builder: Any, shape: Shape) -> Shape:
        """Appends its stages with weights of 0, which training draws, and gives its shape."""


def add_all(layers: Sequence[Layer], builder: Any, shape: Shape) -> Shape:
    for layer in layers:
        if not hasattr(layer, "add_to"):
            raise ValueError(f"layers must come from msense.layers, not {layer!r}")
        try:
            shape = tuple(map(int, layer.add_to(builder, shape)))
        except ValueError as error:
            raise ValueError(f"{type(layer).__name__} on an input of {shape}: {error}") from None
    return shape


def _activation(name: str) -> int:
    return int(choose("activation", name, ACTIVATIONS))


def _count(name: str, value: Any) -> int:
    if whole(name, value) == 0:
        raise ValueError(f"{name} must be at least 1")
    return int(value)


def _axes(shape: Shape, padding: str, **settings: Sizes) -> list[Axis]:
    """`settings` are the kernel, the stride and perhaps the dilation."""
    rank = len(shape) - 1
    if rank not in (1, 2) or any(np.size(value) not in (1, rank) for value in settings.values()):
        raise ValueError("it needs one or two axes before the channels, and sizes to match")
    columns = [
        [_count(name, size) for size in np.broadcast_to(value, rank)]
        for name, value in settings.items()
    ]
    paddings = {
        "valid": lambda axis: axis,
        "same": Axis.same,
        "causal": lambda axis: replace(axis, before=axis.reach - 1),
    }
    return list(map(choose("padding", padding, paddings), map(Axis, shape[:-1], *columns)))


@dataclass(frozen=True)
class Dense:
    """Reads all of its input, whatever its shape."""

    units: int
    activation: str = "relu"

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        weights = np.zeros((math.prod(shape), _count("units", self.units)), np.float32)
        native.add_dense(builder, weights, weights[:1], _activation(self.activation))
        return (self.units,)


@dataclass(frozen=True)
class Conv1D:
    """Over time x channels.

    Args:
        filters: None for a depthwise convolution, with one filter for each channel.
        padding: "same", "valid" or "causal".
    """

    _rank: ClassVar[int] = 1

    filters: int | None
    kernel: Sizes
    activation: str = "relu"
    _: KW_ONLY
    stride: Sizes = 1
    padding: str = "same"
    dilation: Sizes = 1
    groups: int = 1

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        shape = (*shape, 1) if len(shape) == self._rank else shape
        if len(shape) != self._rank + 1:
            raise ValueError(f"it needs {self._rank} axes before the channels")
        axes = _axes(
            shape, self.padding, kernel=self.kernel, stride=self.stride, dilation=self.dilation
        )
        filters = groups = shape[-1]
        if self.filters is not None:
            filters, groups = _count("filters", self.filters), _count("groups", self.groups)
        depth = math.prod(axis.kernel for axis in axes) * (shape[-1] // groups)
        matrices = np.zeros((depth, filters)), np.zeros((1, filters))
        geometry = native_geometry(axes, shape[-1])
        native.add_conv(builder, geometry, groups, *matrices, _activation(self.activation))
        return *(axis.outputs for axis in axes), filters


class Conv2D(Conv1D):
    """The same over height x width x channels. An input of two axes has one channel."""

    _rank = 2


@dataclass(frozen=True)
class MaxPool:
    """Over the one or two axes before the channels. The stride is by default the size."""

    _pooling: ClassVar[int] = native.MAX_POOL

    size: Sizes = 2
    stride: Sizes | None = None
    padding: str = "valid"

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        stride = self.size if self.stride is None else self.stride
        axes = _axes(shape, self.padding, size=self.size, stride=stride)
        native.add_pool(builder, native_geometry(axes, shape[-1]), self._pooling)
        return *(axis.outputs for axis in axes), shape[-1]


class AveragePool(MaxPool):
    """Padding does not count."""

    _pooling = native.MEAN_POOL


@dataclass(frozen=True)
class GlobalMaxPool:
    _pooling: ClassVar[int] = native.MAX_POOL

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        pixels = math.prod(shape[:-1])
        native.add_pool(builder, native_geometry([Axis(pixels, pixels)], shape[-1]), self._pooling)
        return shape[-1:]


class GlobalAveragePool(GlobalMaxPool):
    _pooling = native.MEAN_POOL


@dataclass(frozen=True)
class LSTM:
    """Steps along the first axis, and gives its last output or those of `all_steps`."""

    _cell: ClassVar[tuple[int, int]] = native.LSTM, 4

    units: int
    _: KW_ONLY
    all_steps: bool = False
    backwards: bool = False

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        cell, gates = self._cell[0], self._cell[1] * _count("units", self.units)
        recurrence = configure(
            native.recurrence(),
            cell=cell,
            steps=shape[0],
            all_steps=self.all_steps,
            backwards=self.backwards,
        )
        matrices = (np.zeros((rows, gates)) for rows in (math.prod(shape[1:]), self.units, 2))
        native.add_recurrent(builder, recurrence, *matrices)
        return (shape[0], self.units) if self.all_steps else (self.units,)


class GRU(LSTM):
    _cell = native.GRU, 3


@dataclass(frozen=True)
class BatchNorm:
    """After a dense layer or convolution whose activation is "linear", it is folded into that."""

    activation: str = "relu"

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        native.add_batch_norm(builder, shape[-1], _activation(self.activation))
        return shape


@dataclass(frozen=True)
class Dropout:
    share: float

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        native.add_dropout(builder, float(self.share))
        return shape


@dataclass(frozen=True)
class Activation:
    name: str

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        native.add_activation(builder, _activation(self.name))
        return shape


@dataclass(frozen=True)
class Reshape:
    """One size may be -1, and None keeps that of the input."""

    shape: tuple[int | None, ...]

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        kept = dict(enumerate(shape))
        sizes = [
            kept.get(axis, 1) if size is None else size for axis, size in enumerate(self.shape)
        ]
        return np.empty(shape, bool).reshape(sizes).shape


@dataclass(frozen=True)
class Slices:
    """Cuts the first axis into that many equal slices, and drops what is left over."""

    count: int

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        sliced = (self.count, shape[0] // _count("count", self.count), *shape[1:])
        if math.prod(sliced) < math.prod(shape):
            native.add_select(builder, np.arange(math.prod(sliced)))
        return sliced


def _reorder(builder: Any, places: Any) -> Shape:
    native.add_select(builder, places)
    return tuple(places.shape)


@dataclass(frozen=True)
class Transpose:
    """By default, swaps the two axes of a matrix."""

    axes: Shape = (1, 0)

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        if len(shape) == 2 and tuple(self.axes) == (1, 0):
            native.add_transpose(builder, shape[0])
            return shape[::-1]
        return _reorder(builder, np.arange(math.prod(shape)).reshape(shape).transpose(self.axes))


def _branch(layers: Sequence[Layer], builder: Any, start: int, shape: Shape) -> tuple[int, Shape]:
    native.builder_select(builder, start)
    shape = add_all(layers, builder, shape)
    return native.builder_value(builder), shape


@dataclass(frozen=True)
class Residual:
    """Adds the output of `layers` to the input, or to the output of a `shortcut`."""

    layers: Sequence[Layer]
    shortcut: Sequence[Layer] = ()
    activation: str = "relu"

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        start = native.builder_value(builder)
        (other, first), (_, second) = (
            _branch(way, builder, start, shape) for way in (self.layers, self.shortcut)
        )
        if first != second:
            raise ValueError(f"its branches give {first} and {second}")
        native.add_combine(builder, other, native.ADD, _activation(self.activation))
        return first


@dataclass(frozen=True)
class Concatenate:
    """Runs each branch on the input, and puts their channels side by side."""

    branches: Sequence[Sequence[Layer]]

    def add_to(self, builder: Any, shape: Shape) -> Shape:
        start = native.builder_value(builder)
        values, shapes = zip(
            *(_branch(branch, builder, start, shape) for branch in self.branches), strict=True
        )
        native.builder_select(builder, values[0])
        for value in values[1:]:
            native.add_join(builder, value)
        parts = np.split(
            np.arange(native.builder_width(builder)), np.cumsum(list(map(math.prod, shapes)))[:-1]
        )
        places = np.concatenate(list(map(np.reshape, parts, shapes)), axis=-1)
        return places.shape if places.ndim == 1 else _reorder(builder, places)

"""From a graph of nodes to stages, with neighbours fused where one stage can do both."""

from collections import Counter
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from msense import _native as native
from msense.building.geometry import native_geometry
from msense.conversion.graph import Node
from msense.settings import configure

_INT8_ACTIVATIONS = (native.IDENTITY, native.RELU, native.RELU6)
_MOST_LANES = 16


def _in_order(outputs: Sequence[Node]) -> list[Node]:
    graph, pending = {}, list(outputs)
    while pending:
        if (node := pending.pop()) not in graph:
            graph[node] = node.inputs
            pending += node.inputs
    return list(TopologicalSorter(graph).static_order())


def _to_int8(source: Node, output: dict[str, Any]) -> bool:
    """Makes a layer between int8 values read and write them itself, if it can."""
    if source.op == "conv" and source.args["steps"] is not None:
        op = "conv-int8"
    elif source.args.get("operation") == native.ADD and source.inputs[1].width == source.width:
        op = "sum-int8"
    else:
        return False
    if source.activation not in _INT8_ACTIVATIONS or any(
        node.op != "dequantize" for node in source.inputs
    ):
        return False
    source.op, source.inputs = op, [node.inputs[0] for node in source.inputs]
    source.args["output"] = output
    return True


def _absorb(source: Node, node: Node) -> bool:
    """Makes `source` do the work of its only reader too, if it can."""
    args = source.args
    if node.op == "quantize":
        return _to_int8(source, node.args)
    if source.activation != native.IDENTITY:
        return False
    if node.op == "activate":
        fits = source.op in ("conv", "combine") or (
            source.op == "affine" and len(args["terms"]) == 2
        )
        source.activation = node.activation if fits else source.activation
        return fits
    if node.op != "affine" or source.op != "conv" or len(node.args["terms"]) != 2:
        return False
    filters, period = len(args["bias"]), node.args["terms"].shape[1]
    if filters % period:
        return False
    gain, shift = np.tile(node.args["terms"], filters // period)
    args |= {"weights": args["weights"] * gain, "bias": args["bias"] * gain + shift}
    args["steps"] = args["steps"] * gain if args["steps"] is not None and (gain > 0).all() else None
    return True


def _fused(outputs: Sequence[Node]) -> list[Node]:
    nodes = _in_order(outputs)
    readers = Counter([*outputs, *(source for node in nodes for source in node.inputs)])
    merged: dict[Node, Node] = {}
    for node in nodes:
        node.inputs = [merged.get(source, source) for source in node.inputs]
        if (
            len(node.inputs) == 1
            and readers[source := node.inputs[0]] == 1
            and _absorb(source, node)
        ):
            merged[node], readers[source] = source, readers[node]
    return [merged.get(node, node) for node in outputs]


def _add_conv(builder: Any, node: Node) -> None:
    args = node.args
    layout = native_geometry(args["axes"], args["channels"]), args["groups"]
    weights, bias = args["weights"], [args["bias"]]
    if node.op == "conv-int8":
        output = configure(native.quantization(), **args["output"])
        native.add_conv_int8(
            builder, *layout, weights, [args["steps"]], bias, node.activation, output
        )
    elif weights.shape == (node.inputs[0].width, node.width) and all(
        axis.reach == axis.size == 1 for axis in args["axes"]
    ):
        native.add_dense(builder, weights, bias, node.activation)
    else:
        native.add_conv(builder, *layout, weights, bias, node.activation)


def _add(builder: Any, node: Node, other: int) -> None:
    args = node.args
    match node.op:
        case "conv" | "conv-int8":
            _add_conv(builder, node)
        case "pool":
            native.add_pool(
                builder, native_geometry(args["axes"], args["channels"]), args["pooling"]
            )
        case "recurrent":
            settings = {name: value for name, value in args.items() if name != "matrices"}
            native.add_recurrent(
                builder, configure(native.recurrence(), **settings), *args["matrices"]
            )
        case "affine":  # repeated to fill vectors, where the channels are few
            period = args["terms"].shape[1]
            repeats = np.gcd(node.width // period, _MOST_LANES) if period < _MOST_LANES else 1
            native.add_affine(builder, np.tile(args["terms"], repeats), node.activation)
        case "activate":
            native.add_activation(builder, node.activation)
        case "combine":
            native.add_combine(builder, other, args["operation"], node.activation)
        case "sum-int8":
            output = configure(native.quantization(), **args["output"])
            native.add_sum_int8(builder, other, node.activation, output)
        case "join":
            native.add_join(builder, other)
        case "select":
            native.add_select(builder, args["columns"])
        case "transpose":
            native.add_transpose(builder, args["rows"])
        case "softmax":
            native.add_softmax_over(builder, args["group"], args["form"])
        case "quantize":
            native.add_quantize(builder, configure(native.quantization(), **args))
        case "dequantize":
            native.add_dequantize(builder)


def lower(builder: Any, outputs: Sequence[Node]) -> list[int]:
    """Appends the stages, with the builder's current value as the input. Returns the outputs'."""
    start = native.builder_value(builder)
    outputs = _fused(outputs)
    values: dict[Node, int] = {}
    for node in _in_order(outputs):
        native.builder_select(builder, values[node.inputs[0]] if node.inputs else start)
        if node.inputs:
            _add(builder, node, values[node.inputs[-1]])
        values[node] = native.builder_value(builder)
    return [values[node] for node in outputs]

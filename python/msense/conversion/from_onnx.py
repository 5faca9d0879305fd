"""Reading an ONNX file. Constants and shapes are worked out here, for one example."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator

from msense.conversion import graph
from msense.conversion.errors import UnsupportedError
from msense.conversion.graph import Tensor
from msense.conversion.imported import Imported, example_shape
from msense.conversion.onnx_operators import OPERATORS, Call, Choice

# These only move elements, so ONNX's own evaluator can run them on the elements' places.
_MOVERS = {
    "Expand",
    "Flatten",
    "Gather",
    "Identity",
    "Pad",
    "Reshape",
    "Slice",
    "Split",
    "Squeeze",
    "Tile",
    "Transpose",
    "Unsqueeze",
}
_MEASURERS = {"Shape", "Size"}
_GROWERS = {"ConstantOfShape", "Expand", "OneHot", "Pad", "Range", "Resize", "Tile"}
_CONTROL_FLOW = {"If", "Loop", "Scan"}


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    if attribute.type == attribute.STRINGS:
        return [text.decode() for text in value]
    return value.decode() if attribute.type == attribute.STRING else value


class _Reader:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.opsets = {entry.domain: entry.version for entry in model.opset_import}
        self.values: dict[str, Any] = {"": None}
        self.steps: dict[str, NDArray[Any]] = {}

    def check_growth(self, alone: onnx.GraphProto, feeds: dict[str, NDArray[Any]]) -> None:
        """A few bytes of these operators can ask for any amount of memory."""
        constants = [onnx.numpy_helper.from_array(value, name) for name, value in feeds.items()]
        model = onnx.helper.make_model(
            onnx.helper.make_graph(alone.node, "node", [], alone.output, constants),
            opset_imports=[onnx.helper.make_opsetid(*entry) for entry in self.opsets.items()],
        )
        for result in onnx.shape_inference.infer_shapes(model).graph.output:
            graph.check_size([size.dim_value for size in result.type.tensor_type.shape.dim])

    def evaluate(self, node: onnx.NodeProto, inputs: list[Any]) -> list[Any]:
        sources, results = (
            [onnx.ValueInfoProto(name=name) for name in dict.fromkeys(names) if name]
            for names in (node.input, node.output)
        )
        alone = onnx.helper.make_graph([node], "node", sources, results)
        feeds = {
            name: np.asarray(value) for name, value in zip(node.input, inputs, strict=True) if name
        }
        if node.op_type in _GROWERS:
            self.check_growth(alone, feeds)
        return list(ReferenceEvaluator(alone, opsets=self.opsets).run(None, feeds))

    def fold(self, node: onnx.NodeProto, call: Call) -> list[Any]:
        if node.op_type != "DequantizeLinear":
            return self.evaluate(node, call.inputs)
        numbers = call.inputs[0]
        axis = call.get("axis", 1) % max(numbers.ndim, 1)
        along = [-1 if other == axis else 1 for other in range(numbers.ndim)]
        scale, zero = (
            part.reshape(along if part.size > 1 else [])
            for part in (call.constant(1), call.constant(2, np.int8(0)))
        )
        whole = numbers.astype(np.int64) - zero
        if whole.min() >= -128 and whole.max() <= 127:
            self.steps[node.output[0]] = np.broadcast_to(scale, numbers.shape)
        return [whole * scale.astype(float)]

    def move(self, node: onnx.NodeProto, call: Call) -> list[Any]:
        source = call.inputs[0]
        if isinstance(source, Choice):
            return [source]
        rest = [call.constant(position) for position in range(1, len(call.inputs))]
        if node.op_type == "Pad":
            if np.any(call.get("value", 0, position=2)):
                raise UnsupportedError("it must pad with zeros")
            rest[1:2] = [np.int64(0) for _ in rest[1:2]]
        results = self.evaluate(node, [source.index + 1, *rest])  # so that a 0 is padding
        return (
            results
            if node.op_type in _MEASURERS
            else [source.viewed(result.astype(np.int64) - 1) for result in results]
        )

    def run(self, node: onnx.NodeProto) -> list[Any]:
        inputs = [self.values[name] for name in node.input]
        attributes = {attribute.name: _attribute(attribute) for attribute in node.attribute}
        steps = self.steps.get(node.input[1]) if len(inputs) > 1 else None
        call = Call(inputs, attributes, steps, self.opsets.get("", 1))
        constant = not any(isinstance(value, Tensor | Choice) for value in inputs)
        if constant and node.op_type not in _CONTROL_FLOW:
            return self.fold(node, call)
        if node.op_type == "If" and constant:  # exporters branch on shapes, which are known here
            branch = attributes["then_branch" if inputs[0].item() else "else_branch"]
            return self.read(branch)
        if node.op_type == "CastLike" and not isinstance(inputs[0], Tensor):
            return [inputs[0].astype(np.float32)]
        if node.op_type in _MOVERS | _MEASURERS:
            return self.move(node, call)
        if node.op_type not in OPERATORS or node.domain not in ("", "ai.onnx", "ai.onnx.ml"):
            raise UnsupportedError("msense has no such operator")
        result = OPERATORS[node.op_type](call)
        return result if isinstance(result, list) else [result]

    def read(self, body: onnx.GraphProto) -> list[Any]:
        self.values |= {each.name: onnx.numpy_helper.to_array(each) for each in body.initializer}
        used = {name for node in body.node for name in node.input}
        used |= {output.name for output in body.output}
        for node in body.node:
            try:
                results = self.run(node)
                if used.intersection(node.output[len(results) :]) - {""}:
                    raise UnsupportedError(f"only its first {len(results)} outputs can be used")
            except (ValueError, TypeError, AttributeError, RuntimeError) as error:
                operator = f"{node.op_type} ({node.name or node.output[0]})"
                raise UnsupportedError(
                    f"the operator {operator} cannot be converted: {error}"
                ) from None
            self.values |= {
                name: result for name, result in zip(node.output, results, strict=False) if name
            }
        return [self.values[output.name] for output in body.output]


def read(path: Path, input_shape: Any) -> Imported:
    try:
        model = onnx.load(path, "protobuf")
        onnx.checker.check_model(model)
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise ValueError(f"it is not a valid ONNX model: {error}") from None
    model = onnx.inliner.inline_local_functions(model) if model.functions else model
    reader = _Reader(model)
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in constants]
    if len(inputs) != 1:
        raise UnsupportedError(f"it has {len(inputs)} inputs, and must have one")
    declared = [
        size.dim_value if size.dim_value > 0 else None
        for size in inputs[0].type.tensor_type.shape.dim
    ]
    dimensions = example_shape(declared, input_shape)
    shape = (1, *dimensions)[-len(declared) :]
    reader.values[inputs[0].name] = graph.new("input", [], shape)

    names = [output.name for output in model.graph.output]
    results = dict(zip(names, reader.read(model.graph), strict=True))
    choice = next((result for result in results.values() if isinstance(result, Choice)), None)
    outputs = {name: result for name, result in results.items() if isinstance(result, Tensor)}
    if not outputs and not choice:
        raise UnsupportedError("no output depends on its input")

    @cache
    def session() -> Any:
        import onnxruntime  # only checking a conversion needs it

        return onnxruntime.InferenceSession(model.SerializeToString())

    def run_source(example: NDArray[Any]) -> NDArray[Any]:
        result = session().run(
            [next(iter(outputs or results))], {inputs[0].name: example.reshape(shape)}
        )[0]
        return np.array(list(result[0].values()) if isinstance(result, list) else result)

    return Imported(
        dimensions,
        {"scores": choice.scores} if choice and not outputs else outputs,
        run_source,
        choice.classes if choice else None,
    )

"""Reading a TFLite file."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

from msense.conversion import graph
from msense.conversion.errors import UnsupportedError
from msense.conversion.graph import Tensor
from msense.conversion.imported import Imported, example_shape
from msense.conversion.tflite_operators import OPERATORS, Call

_TYPES = {
    getattr(tflite.TensorType, name.upper()): np.dtype(name)
    for name in ("float32", "float16", "int64", "int32", "int8", "uint8")
}
_OPTIONS = {number: name for name, number in vars(tflite.BuiltinOptions).items() if name[0] != "_"}


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.model = tflite.Model.GetRootAs(data, 0)
        self.body = self.model.Subgraphs(0)
        self.values: dict[int, Any] = {-1: None}

    def described(self, number: int) -> tuple[np.dtype[Any], NDArray[Any] | None, NDArray[Any]]:
        """A tensor's type, and its scales and zeros if it is quantized."""
        tensor = self.body.Tensors(number)
        if tensor.Type() not in _TYPES or tensor.Sparsity():
            raise UnsupportedError(
                f"the tensor {tensor.Name().decode()} must be dense, and float or 8-bit"
            )
        dtype, quantization = _TYPES[tensor.Type()], tensor.Quantization()
        if dtype.kind == "f" or not quantization or not quantization.ScaleLength():
            return dtype, None, np.zeros(1)
        return dtype, quantization.ScaleAsNumpy().astype(float), quantization.ZeroPointAsNumpy()

    def constant(self, number: int) -> NDArray[Any]:
        tensor = self.body.Tensors(number)
        buffer = self.model.Buffers(tensor.Buffer())
        shape = tensor.ShapeAsNumpy().tolist() if tensor.ShapeLength() else []
        if tensor.IsVariable():
            graph.check_size(shape)
            return np.zeros(shape)
        dtype, scales, zeros = self.described(number)
        values = np.frombuffer(buffer.DataAsNumpy() if buffer.DataLength() else b"", dtype).reshape(
            shape
        )
        if scales is None:
            return values
        axis = tensor.Quantization().QuantizedDimension() if values.ndim > 1 else 0
        along = [-1 if other == axis else 1 for other in range(values.ndim)]
        return np.asarray((values - zeros.reshape(along)) * scales.reshape(along))

    def store(self, number: int, value: Any) -> None:
        dtype, scales, zeros = self.described(number)
        if isinstance(value, Tensor) and scales is not None:
            value = graph.rounded(value, scales[0], zeros[0] - (128 if dtype == np.uint8 else 0))
        self.values[number] = value

    def run(self, operator: Any, name: str) -> None:
        if name not in OPERATORS:
            raise UnsupportedError("msense has no such operator")
        numbers = operator.InputsAsNumpy().tolist()
        inputs = [
            self.values[number] if number in self.values else self.constant(number)
            for number in numbers
        ]
        options = None
        if table := operator.BuiltinOptions():
            options = getattr(tflite, _OPTIONS[operator.BuiltinOptionsType()])()
            options.Init(table.Bytes, table.Pos)
        steps = None
        if len(numbers) > 1 and numbers[1] not in self.values:
            dtype, scales, zeros = self.described(numbers[1])
            steps = scales if dtype == np.int8 and not zeros.any() else None
        self.store(operator.Outputs(0), OPERATORS[name](Call(inputs, options, steps)))

    def read(self, input_shape: Any) -> tuple[tuple[int, ...], dict[str, Tensor]]:
        body = self.body
        if body.InputsLength() != 1:
            raise UnsupportedError(f"it has {body.InputsLength()} inputs, and must have one")
        tensor = body.Tensors(body.Inputs(0))
        signature = (
            tensor.ShapeSignatureAsNumpy()
            if tensor.ShapeSignatureLength()
            else tensor.ShapeAsNumpy()
        )
        dimensions = example_shape(
            [int(size) if size > 0 else None for size in signature], input_shape
        )
        self.store(body.Inputs(0), graph.new("input", [], (1, *dimensions)))
        for operator in map(body.Operators, range(body.OperatorsLength())):
            code = self.model.OperatorCodes(operator.OpcodeIndex())
            name = (code.CustomCode() or b"").decode() or tflite.BUILTIN_OPCODE2NAME.get(
                code.BuiltinCode(), f"number {code.BuiltinCode()}"
            )
            try:
                self.run(operator, name)
            except (ValueError, AttributeError) as error:
                raise UnsupportedError(
                    f"the operator {name} cannot be converted: {error}"
                ) from None
        return dimensions, {
            body.Tensors(n).Name().decode(): self.values[n] for n in body.OutputsAsNumpy().tolist()
        }


def read(path: Path, input_shape: Any) -> Imported:
    data = path.read_bytes()
    if data[4:8] != b"TFL3":
        raise ValueError("it is not a TFLite model")
    dimensions, outputs = _Reader(data).read(input_shape)

    @cache
    def interpreter() -> Any:
        from ai_edge_litert.interpreter import Interpreter  # only checking a conversion needs it

        source = Interpreter(model_content=data)
        source.resize_tensor_input(source.get_input_details()[0]["index"], (1, *dimensions))
        source.allocate_tensors()
        return source

    def run_source(example: NDArray[Any]) -> NDArray[Any]:
        source = interpreter()
        entry, result = source.get_input_details()[0], source.get_output_details()[0]
        if (scale := entry["quantization"][0]) > 0:
            limits = np.iinfo(entry["dtype"])
            example = np.clip(
                np.rint(example / np.float32(scale)) + entry["quantization"][1],
                limits.min,
                limits.max,
            )
        source.reset_all_variables()
        source.set_tensor(entry["index"], example.reshape(1, *dimensions).astype(entry["dtype"]))
        source.invoke()
        scale, zero = result["quantization"]
        return np.asarray((source.get_tensor(result["index"]).astype(float) - zero) * (scale or 1))

    return Imported(dimensions, outputs, run_source)

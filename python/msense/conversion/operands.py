"""What the operators of every format share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msense import _native as native
from msense.conversion import graph
from msense.conversion.errors import UnsupportedError
from msense.conversion.graph import Tensor


@dataclass(frozen=True)
class Operands:
    inputs: list[Any]  # tensors, constant arrays, or None for those left out

    def constant(self, position: int, default: Any = None) -> Any:
        value = self.inputs[position] if position < len(self.inputs) else None
        if isinstance(value, Tensor):
            raise UnsupportedError(f"its input {position} must be a constant")
        return default if value is None else value


def activation(which: int) -> Callable[[Operands], Tensor]:
    return lambda call: graph.activated(call.inputs[0], which)


def hard_swish(call: Operands) -> Tensor:
    return graph.combined(call.inputs[0], graph.hard_sigmoid(call.inputs[0]), native.MULTIPLY)

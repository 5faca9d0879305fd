"""Networks from files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import labels
from msense.conversion.errors import UnsupportedError
from msense.conversion.graph import Tensor, laid_out
from msense.conversion.lowering import lower
from msense.files import PathLike
from msense.model import Model

_FORMATS = {".onnx": "onnx", ".tflite": "tflite"}


@dataclass(frozen=True)
class Imported:
    dimensions: tuple[int, ...]  # of one example
    outputs: dict[str, Tensor]
    run_source: Callable[[NDArray[Any]], NDArray[Any]]  # one example to its first output
    classes: NDArray[Any] | None = None

    def to_model(self) -> Model:
        """A first output that is a softmax and has no labels gets numbers for them."""
        builder = native.builder_new(int(np.prod(self.dimensions)), 0)
        if len(self.dimensions) <= native.MAX_DIMENSIONS:
            native.builder_set_dimensions(builder, self.dimensions)
        nodes = [laid_out(tensor) for tensor in self.outputs.values()]
        first, classes = nodes[0], self.classes
        if classes is None and first.op == "softmax" and first.args["group"] == first.width:
            classes = np.arange(first.width)
        for name, value in zip(self.outputs, lower(builder, nodes), strict=True):
            native.builder_select(builder, value)
            labels.add_output(builder, name, classes)
            classes = None  # they belong to the first
        return Model(native.builder_finish(builder))


def example_shape(shape: list[int | None], given: Any) -> tuple[int, ...]:
    """The dimensions of one example, from an input's shape in which None is open."""
    if len(shape) == 1:
        shape = [1, *shape]
    if shape[0] not in (None, 1):
        raise UnsupportedError(
            f"its input has a fixed batch of {shape[0]}; export it for a batch of 1, batch first"
        )
    sizes = shape[1:] if given is None else list(given)
    if None in sizes:
        raise UnsupportedError(
            f"its input's shape {shape} is open; give input_shape for one example"
        )
    if len(sizes) != len(shape) - 1 or any(
        own not in (None, size) for own, size in zip(shape[1:], sizes, strict=True)
    ):
        raise ValueError(f"input_shape {tuple(sizes)} does not fit its input of {shape}")
    return tuple(int(size or 0) for size in sizes)


@contextmanager
def _blaming(path: PathLike) -> Iterator[None]:
    """Neither format has a checksum, so damage shows as any error in whatever meets it first."""
    try:
        with np.errstate(all="ignore"):  # the builder refuses what is not finite
            yield
    except (OSError, ImportError):
        raise
    except ValueError as error:
        kind = UnsupportedError if isinstance(error, UnsupportedError) else ValueError
        raise kind(f"{path}: {error}") from None
    except Exception as error:
        raise ValueError(f"{path}: it is damaged: {error!r}") from error


def read_network(path: PathLike, input_shape: Any = None) -> tuple[Imported, Model]:
    name = _FORMATS.get(Path(path).suffix.lower())
    if name is None:
        raise ValueError(f"{path}: a network's file must end in .onnx, .tflite or .msense")
    try:
        import_module(name)
    except ImportError:
        raise ImportError(f"reading {path} needs: pip install 'msense[{name}]'") from None
    with _blaming(path):
        if Path(path).stat().st_size >= 2 << 30:
            raise ValueError("a network must be smaller than 2 GiB")
        imported = import_module(f"msense.conversion.from_{name}").read(Path(path), input_shape)
        return imported, imported.to_model()

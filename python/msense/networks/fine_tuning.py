"""Training a model further, wherever it came from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import labels, runtime
from msense.descent import Descent
from msense.model import Model

_TRAINABLE = ("dense", "conv", "recurrent")


def _front_end_size(model: Model, first_layer: int) -> int:
    """The stages before the last value that is all that the network reads."""
    cut = first_layer
    while (earliest := min(min(stage.inputs) for stage in model.stages[cut:])) < cut:
        cut = earliest
    return cut


def _frozen_stages(frozen: int | Sequence[int], layers: list[int]) -> list[int]:
    try:
        return (
            layers[:frozen]
            if isinstance(frozen, int | np.integer)
            else [layers[number] for number in frozen]
        )
    except IndexError:
        raise ValueError(f"frozen: the model has only {len(layers)} layers with weights") from None


def _classes_for(model: Model, y: NDArray[Any]) -> tuple[NDArray[Any], bool]:
    """The classes to learn, and whether they need a new last layer."""
    known = np.arange(model.output().width) if model.classes is None else model.classes
    found = np.unique(y)
    return (known, False) if set(found.tolist()) <= set(known.tolist()) else (found, True)


def _draft(model: Model, cut: int, width: int, head: int | None, classes: int) -> Any:
    """The network, with an untrained dense layer and a softmax in place of the stage `head` on."""
    builder = native.builder_new(width, 0)
    native.add_part(builder, model.handle, cut, len(model.stages) if head is None else head)
    if head is not None:
        native.builder_select(builder, model.stages[head].inputs[0] - cut)
        weights = np.zeros((native.builder_width(builder), classes))
        native.add_dense(builder, weights, weights[:1], native.IDENTITY)
        native.add_softmax(builder)
    return native.builder_finish(builder)


def fine_tune(
    model: Model, X: Any, y: Any, *, frozen: int | Sequence[int] = 0, **settings: Any
) -> Model:
    """A copy of a float network that is trained further. Its front end stays as it is.

    Labels that the model does not know get it a new last layer, for the classes in `y`. If it has
    no labels and `y` is floats, it learns to give those.

    Args:
        frozen: the dense, convolutional and recurrent layers to keep as they are: their numbers, or
            how many from the start. -1 leaves only the last to learn.
        settings: those of `Descent`; by default, 20 annealed epochs in batches of 32.
    """
    layers = [index for index, stage in enumerate(model.stages) if stage.kind in _TRAINABLE]
    if not layers or len(model.outputs) > 1:
        raise ValueError("fine-tuning needs a float network with one output")
    cut = _front_end_size(model, layers[0])
    builder = native.builder_new(model.width, model.rate)
    native.add_part(builder, model.handle, 0, cut)
    rows = Model(native.builder_finish(builder), takes_rows=model.takes_rows).run(X)
    y = np.asarray(y)
    if rows.ndim != 2 or len(rows) != len(y):
        raise ValueError(f"X must give one row for each of the {len(y)} elements of y")

    classes, head = None, None
    examples: tuple[Any, ...] = (rows, y)
    if model.classes is not None or y.dtype.kind != "f":
        classes, is_new = _classes_for(model, y)
        head = layers[-1] if is_new else None
        order = np.argsort(classes)
        examples = (
            rows,
            order[np.searchsorted(classes, y, sorter=order)],
            np.ones(len(classes)),
            None,
        )
    draft = _draft(model, cut, rows.shape[1], head, 0 if classes is None else len(classes))
    stages = [stage - cut for stage in _frozen_stages(frozen, layers) if stage != head]
    settings = {"epochs": 20, "anneal": True, "batch_size": 32, "patience": 0} | settings
    config = Descent(**settings).fit_config()
    native.train_network(builder, draft, stages, examples, config, runtime.context())
    labels.add_output(builder, model.output().name, classes)
    return Model(native.builder_finish(builder))

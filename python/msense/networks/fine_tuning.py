"""Training a model further, wherever it came from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from msense import _native as native
from msense import labels, runtime
from msense.building.examples import class_numbers, classes_of, is_regression, labelled
from msense.building.parts import chain, checked, first_stages, picked, stages_of
from msense.classifiers.descent import Descent
from msense.model import Model

_TRAINABLE = ("dense", "conv", "recurrent")
_DEFAULTS: dict[str, Any] = {"epochs": 20, "anneal": True, "batch_size": 32, "patience": 0}


def _front_end_size(model: Model, first_layer: int) -> int:
    """The stages before the last value that is all that the network reads."""
    cut = first_layer
    while (earliest := min(min(stage.inputs) for stage in model.stages[cut:])) < cut:
        cut = earliest
    return cut


def _network(model: Model, cut: int, width: int, head: int | None, classes: int) -> Any:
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
    layers = stages_of(checked(model), *_TRAINABLE)
    if not layers or len(model.outputs) > 1:
        raise ValueError("fine-tuning needs a float network with one output")
    cut = _front_end_size(model, layers[0])
    front_end = first_stages(model, cut)
    rows, y = front_end.run(X), np.asarray(y)
    if rows.ndim != 2 or len(rows) != len(y):
        raise ValueError(f"X must give one row for each of the {len(y)} elements of y")

    classes, head = None, None
    examples: tuple[Any, ...] = (rows, y)
    if not is_regression(model, y):
        classes, y = classes_of(model), y.ravel()
        if not set(y.tolist()) <= set(classes.tolist()):
            classes, head = np.unique(y), layers[-1]
        examples = labelled(rows, class_numbers(classes, y, len(rows)), len(classes))
    network = _network(model, cut, rows.shape[1], head, 0 if classes is None else len(classes))
    if isinstance(frozen, int | np.integer):
        frozen = range(len(layers))[:frozen]
    stages = [stage - cut for stage in picked("frozen", frozen, layers) if stage != head]
    config = Descent(**_DEFAULTS | settings).fit_config()
    builder = chain(front_end)
    native.train_network(builder, network, stages, examples, config, runtime.context())
    labels.add_output(builder, model.output().name, classes)
    return Model(native.builder_finish(builder))

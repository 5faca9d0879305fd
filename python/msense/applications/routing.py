"""One model in which a classifier chooses which of several others runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import labels
from msense.model import Model


def _classes_of(name: str, model: Any) -> NDArray[Any]:
    if not isinstance(model, Model) or model.classes is None:
        raise ValueError(f"{name} must be a model with labels, from convert or load")
    return model.classes


def _answers(context: Any, expert: Any) -> list[Any]:
    if np.isscalar(expert):
        return [np.array(expert).item()]
    return list(_classes_of(f"the expert for {context!r}", expert).tolist())


def _add_branch(builder: Any, source: int, scores: int, column: int, expert: Any) -> None:
    is_model = isinstance(expert, Model)
    native.builder_select(builder, source if is_model else scores)
    native.add_route(builder, scores, column)
    if is_model:
        native.add_model(builder, expert.handle, False)
    else:  # the softmax of one number is a certainty
        native.add_select(builder, [column])
        native.add_softmax(builder)


def add_experts(
    builder: Any, scores: int, contexts: NDArray[Any], experts: Mapping[Any, Any]
) -> None:
    """Gives the current value to the expert of the context that is best in the value `scores`.

    Both must have one row for each window. The result is the output "label".
    """
    names = contexts.tolist()
    if len(names) < 2 or set(names) != set(experts):
        raise ValueError(
            f"there must be two contexts or more, and an expert for each: the selector gives "
            f"{names}, and the experts are for {list(experts)}"
        )
    answers = [_answers(name, experts[name]) for name in names]
    every = {label for own in answers for label in own}
    if len({isinstance(label, str) for label in every}) > 1:
        raise ValueError("the experts' labels must all be text, or all be numbers")
    classes = sorted(every)

    source = native.builder_value(builder)
    _add_branch(builder, source, scores, 0, experts[names[0]])
    so_far = answers[0]
    for column in range(1, len(names)):
        merged = native.builder_value(builder)
        _add_branch(builder, source, scores, column, experts[names[column]])
        pair = answers[column], so_far
        places = [own.index(label) if label in own else -1 for label in classes for own in pair]
        native.add_merge(builder, merged, places)
        so_far = classes
    native.add_output(builder, "label", *labels.encode(np.array(classes)))


def route(selector: Model, experts: Mapping[Any, Any]) -> Model:
    """One model that gives each row to the expert of the context that `selector` predicts.

    The other experts do no work. Its output "label" has that expert's scores among all experts'
    classes, and "context" has the selector's. Compress the models first, and put a front end that
    they share before the result with `convert`.

    Args:
        experts: for each class of the selector, a model of the same rows, or just a label.
    """
    contexts = _classes_of("selector", selector)
    for name, model in {"the selector": selector, **experts}.items():
        if isinstance(model, Model) and not (model.takes_rows and model.width == selector.width):
            raise ValueError(
                f"every model must take rows, here of {selector.width}, and that for {name!r} "
                "does not; leave out their front end"
            )
    builder = native.builder_new(selector.width, 0)
    native.builder_set_dimensions(builder, selector.dimensions)
    native.add_apart(builder)
    source = native.builder_value(builder)
    native.add_model(builder, selector.handle, False)
    scores = native.builder_value(builder)
    native.builder_select(builder, source)
    add_experts(builder, scores, contexts, experts)
    native.builder_select(builder, scores)
    native.add_output(builder, "context", *labels.encode(contexts))
    return Model(native.builder_finish(builder))

"""One model in which a classifier chooses which of several others runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense.building.wiring import INPUT, Wiring
from msense.model import Model


def _classes_of(name: str, model: Any) -> NDArray[Any]:
    if not isinstance(model, Model) or model.classes is None:
        raise ValueError(f"{name} must be a model with labels, from convert or load")
    return model.classes


def _answers(context: Any, expert: Any) -> list[Any]:
    if np.isscalar(expert):
        return [np.array(expert).item()]
    return list(_classes_of(f"the expert for {context!r}", expert).tolist())


def _branch(wiring: Wiring, rows: int, scores: int, column: int, expert: Any) -> int:
    if isinstance(expert, Model):
        return wiring.through(wiring.add(rows, native.add_route, scores, column), expert)
    chosen = wiring.add(scores, native.add_route, scores, column)
    # The softmax of one number is a certainty.
    return wiring.add(wiring.add(chosen, native.add_select, [column]), native.add_softmax)


def add_experts(
    wiring: Wiring, rows: int, scores: int, contexts: NDArray[Any], experts: Mapping[Any, Any]
) -> None:
    """Gives the value `rows` to the expert of the context that is best in the value `scores`.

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

    merged, so_far = _branch(wiring, rows, scores, 0, experts[names[0]]), answers[0]
    for column in range(1, len(names)):
        branch = _branch(wiring, rows, scores, column, experts[names[column]])
        pair = answers[column], so_far
        places = [own.index(label) if label in own else -1 for label in classes for own in pair]
        merged, so_far = wiring.add(branch, native.add_merge, merged, places), classes
    wiring.deliver("label", merged, classes)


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
    wiring = Wiring(selector.width, 0)
    wiring.add(INPUT, native.builder_set_dimensions, selector.dimensions)
    rows = wiring.add(INPUT, native.add_apart)
    scores = wiring.through(rows, selector)
    add_experts(wiring, rows, scores, contexts, experts)
    wiring.deliver("context", scores, contexts)
    return wiring.finish(takes_rows=True)

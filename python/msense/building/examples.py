"""What a model learns from, as the bindings take it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense.arrays import Floats
from msense.building.parts import front_end_of
from msense.model import Model


def labelled(rows: Floats, numbers: NDArray[Any], classes: int | None = None) -> tuple[Any, ...]:
    """Rows with the numbers of their classes, which all weigh the same."""
    return rows, numbers, np.ones(classes or numbers.max() + 1), None


def classes_of(model: Model) -> NDArray[Any]:
    """A model without labels has its columns' numbers for them."""
    return np.arange(model.output().width) if model.classes is None else model.classes


def is_regression(model: Model, y: Any) -> bool:
    return model.classes is None and np.asarray(y).dtype.kind == "f"


def flat(rows: NDArray[Any]) -> Floats:
    """All rows that `run` gave, whether an example has one or many."""
    return rows if rows.ndim == 2 else np.concatenate(list(rows))


def run_with_owners(model: Model, X: Any) -> tuple[Floats, NDArray[np.intp]]:
    """The rows that the examples give, and the example that each came from."""
    if len(X) == 0:
        raise ValueError("X must hold at least one example")
    rows = model.run(X)
    if model.output().window:
        counts = [len(flat(model.run([clip]))) for clip in X]
    else:
        counts = [1] * len(rows) if rows.ndim == 2 else [len(clip) for clip in rows]
    return flat(rows), np.repeat(np.arange(len(counts)), counts)


def class_numbers(classes: NDArray[Any], y: Any, count: int) -> NDArray[np.intp]:
    labels = np.asarray(y)
    if labels.shape != (count,):
        raise ValueError(f"y must have a label for each of {count} examples, not {labels.shape}")
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    try:
        return np.array([numbers[label] for label in labels.tolist()])
    except KeyError as unknown:
        raise ValueError(f"y has the label {unknown}, which the model does not know") from None


def examples_for(model: Model, X: Any, y: Any) -> tuple[Any, ...]:
    """With the rows that its classifier reads."""
    rows, owners = run_with_owners(front_end_of(model), X)
    if y is None:
        return (rows,)
    if is_regression(model, y):
        return rows, np.asarray(y)[owners]
    classes = classes_of(model)
    return labelled(rows, class_numbers(classes, y, len(X))[owners], len(classes))

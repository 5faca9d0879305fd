"""A model's classifier, taken out so that it can be given rows, and what it learns from."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import runtime
from msense.arrays import Floats
from msense.descent import OPTIMIZERS
from msense.model import Model
from msense.settings import choose, configure, seed_from

WEIGHTED = ("dense", "conv", "recurrent", "stepping")

_SETTINGS = (
    *("epochs", "learning_rate", "batch_size", "anneal", "momentum", "weight_decay"),
    *("mixup", "jitter", "imitation", "temperature", "optimizer", "random_state"),
)


def has(model: Model, *kinds: str) -> bool:
    return any(stage.kind in kinds for stage in model.stages)


def checked(model: Any, X: Any = None) -> Model:
    if not isinstance(model, Model):
        raise ValueError(f"model must come from convert or load, not be a {type(model).__name__}")
    if np.isscalar(X):
        raise ValueError(
            f"X must hold examples, not {X!r}; give amounts by name, as in sparsity=0.9"
        )
    return model


def rewritten(model: Model, method: Callable[..., Any], *arguments: Any) -> Model:
    return Model(method(model.handle, *arguments, runtime.context()), takes_rows=model.takes_rows)


def front_end_of(model: Model) -> Model:
    return rewritten(model, native.model_part, native.FRONT_END)


def classifier_of(model: Model) -> Model:
    return Model(native.model_part(model.handle, native.CLASSIFIER, runtime.context()))


def with_classifier(model: Model, classifier: Model) -> Model:
    return rewritten(model, native.with_classifier, classifier.handle)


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


def class_numbers(model: Model, y: Any, count: int) -> NDArray[np.intp]:
    labels = np.asarray(y)
    if labels.shape != (count,):
        raise ValueError(f"y must have a label for each of {count} examples, not {labels.shape}")
    known = np.arange(model.output().width) if model.classes is None else model.classes
    numbers = {label: number for number, label in enumerate(known.tolist())}
    try:
        return np.array([numbers[label] for label in labels.tolist()])
    except KeyError as unknown:
        raise ValueError(f"y has the label {unknown}, which the model does not know") from None


def examples_for(model: Model, X: Any, y: Any) -> tuple[Any, ...]:
    """As the bindings take them, with the rows that the classifier reads."""
    rows, owners = run_with_owners(front_end_of(model), X)
    if y is None:
        return (rows,)
    if model.classes is None and np.asarray(y).dtype.kind == "f":
        return rows, np.asarray(y)[owners]
    return rows, class_numbers(model, y, len(X))[owners], np.ones(model.output().width), None


def fit_config(row_count: int, settings: dict[str, Any]) -> Any:
    settings = dict(settings)
    for name in settings.keys() - _SETTINGS:
        raise TypeError(f"{name!r} is no argument, nor one of {', '.join(_SETTINGS)}")
    optimizer, _ = choose("optimizer", settings.pop("optimizer", "adam"), OPTIMIZERS)
    seed = seed_from(settings.pop("random_state", 0))
    config = native.retraining_defaults(row_count)
    return configure(config, **settings, optimizer=optimizer, seed=seed)


def stage_numbers(model: Model, layers: Sequence[int] | None) -> list[int]:
    """From the numbers of layers with weights, of which -1 is the last."""
    stages = [index for index, stage in enumerate(model.stages) if stage.kind in WEIGHTED]
    if layers is not None and len(layers) == 0:
        raise ValueError("layers must name at least one")
    try:
        return [stages[number] for number in (() if layers is None else layers)]
    except IndexError:
        raise ValueError(f"layers: the model has only {len(stages)} with float weights") from None


def apply(
    method: Callable[..., Any],
    arguments: Sequence[Any],
    model: Model,
    X: Any,
    y: Any,
    layers: Sequence[int] | None,
    training: dict[str, Any],
) -> Model:
    """Calls a method of the library that can retrain, which it does given examples."""
    training = dict(training)
    teacher = training.pop("teacher", None)
    if checked(model, X) and X is None:
        fit_config(0, training)
        if training or y is not None:
            raise ValueError(f"{next(iter(training), 'y')} is for retraining, which needs X")
        return rewritten(model, method, *arguments, stage_numbers(model, layers), None, None)
    examples = examples_for(model, X, y)
    fit = fit_config(len(examples[0]), training)
    if teacher is not None:
        teacher = classifier_of(checked(teacher))
        fit.teacher = teacher.handle
    classifier = classifier_of(model)
    numbers = stage_numbers(classifier, layers)
    return with_classifier(model, rewritten(classifier, method, *arguments, numbers, examples, fit))


def apply_to_rows(
    method: Callable[..., Any], arguments: Sequence[Any], model: Model, X: Any
) -> Model:
    """Calls one that only looks at rows."""
    (rows,) = examples_for(model, X, None)
    return with_classifier(model, rewritten(classifier_of(model), method, *arguments, rows))

"""Calling the library's methods on a model's classifier, which is taken out to be given rows."""

from collections.abc import Callable, Sequence
from typing import Any

from msense import _native as native
from msense.building.examples import examples_for
from msense.building.parts import (
    WEIGHTED,
    checked,
    classifier_of,
    has,
    picked,
    rewritten,
    stages_of,
    with_classifier,
)
from msense.classifiers.descent import OPTIMIZERS
from msense.model import Model
from msense.settings import choose, configure, seed_from

_SETTINGS = (
    *("epochs", "learning_rate", "batch_size", "anneal", "momentum", "weight_decay"),
    *("mixup", "jitter", "imitation", "temperature", "optimizer", "random_state"),
)


def is_svm(model: Model) -> bool:
    """A linear one is a dense layer before its votes. Neither kind is retrained."""
    return has(model, "svm", "vote", "couple")


def fit_config(row_count: int, settings: dict[str, Any]) -> Any:
    settings = dict(settings)
    for name in settings.keys() - _SETTINGS:
        raise TypeError(f"{name!r} is no argument, nor one of {', '.join(_SETTINGS)}")
    optimizer, _ = choose("optimizer", settings.pop("optimizer", "adam"), OPTIMIZERS)
    seed = seed_from(settings.pop("random_state", 0))
    config = native.retraining_defaults(row_count)
    return configure(config, **settings, optimizer=optimizer, seed=seed)


def _stages(model: Model, layers: Sequence[int] | None) -> list[int]:
    """The library takes an empty list for all."""
    if layers is not None and len(layers) == 0:
        raise ValueError("layers must name at least one")
    return [] if layers is None else picked("layers", layers, stages_of(model, *WEIGHTED))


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
    checked(model, X)
    training = dict(training)
    teacher = training.pop("teacher", None)
    if X is None:
        fit_config(0, training)  # which refuses a misspelt name
        given = {**training, "y": y, "teacher": teacher}
        if unused := [name for name, value in given.items() if value is not None]:
            raise ValueError(f"{unused[0]} is for retraining, which needs X")
        return rewritten(model, method, *arguments, _stages(model, layers), None, None)
    examples = examples_for(model, X, y)
    fit = fit_config(len(examples[0]), training)
    if teacher is not None:
        teacher = classifier_of(checked(teacher))
        fit.teacher = teacher.handle
    classifier = classifier_of(model)
    numbers = _stages(classifier, layers)
    return with_classifier(model, rewritten(classifier, method, *arguments, numbers, examples, fit))


def apply_to_rows(
    method: Callable[..., Any], arguments: Sequence[Any], model: Model, X: Any
) -> Model:
    """Calls one that only looks at rows."""
    (rows,) = examples_for(model, X, None)
    return with_classifier(model, rewritten(classifier_of(model), method, *arguments, rows))

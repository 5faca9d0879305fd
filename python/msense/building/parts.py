"""Taking models apart, and putting the parts in a row again."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from msense import _native as native
from msense import runtime
from msense.model import Model

WEIGHTED = ("dense", "conv", "recurrent", "stepping")


def stages_of(model: Model, *kinds: str) -> list[int]:
    return [index for index, stage in enumerate(model.stages) if stage.kind in kinds]


def has(model: Model, *kinds: str) -> bool:
    return bool(stages_of(model, *kinds))


def picked(name: str, numbers: Sequence[int], layers: list[int]) -> list[int]:
    """The stages of some of the layers with weights, which users number from 0 or from -1."""
    try:
        return [layers[number] for number in numbers]
    except IndexError:
        raise ValueError(
            f"{name}: the model has only {len(layers)} layers with float weights"
        ) from None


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


def first_stages(model: Model, count: int) -> Model:
    builder = native.builder_new(model.width, model.rate)
    native.add_part(builder, model.handle, 0, count)
    return Model(native.builder_finish(builder), takes_rows=model.takes_rows)


def chain(*models: Model) -> Any:
    """A builder that has the stages of each in turn."""
    builder = native.builder_new(models[0].width, models[0].rate)
    for model in models:
        native.add_model(builder, model.handle, False)
    return builder

"""Taking pipelines apart."""

from collections.abc import Iterator
from typing import Any

from sklearn.pipeline import Pipeline


def steps_of(estimator: Any) -> Iterator[Any]:
    """The estimators in a pipeline, nested ones too, in order."""
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from steps_of(step)
    elif estimator is not None and estimator != "passthrough":
        yield estimator

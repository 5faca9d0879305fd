"""Checking a converted model against what it was converted from."""

from typing import Any

import numpy as np

from msense.arrays import as_floats
from msense.conversion.imported import Imported
from msense.model import Model


def _through(step: Any, X: Any) -> Any:
    if isinstance(step, Imported):
        return np.array([step.run_source(example).ravel() for example in as_floats(X, "verify")])
    for method in ("run", "score_samples", "transform", "predict"):
        if hasattr(step, method) and not (method == "score_samples" and hasattr(step, "transform")):
            return getattr(step, method)(X)
    raise ValueError(f"verify: {step!r} cannot be run")


def largest_difference(model: Model, sources: list[Any], X: Any) -> float:
    """In the first output or, where the source gives only labels, the share that differ."""
    *front, last = sources
    features = X
    for step in front:
        features = _through(step, features)
    if (
        model.output().probabilities
        and hasattr(last, "predict_proba")
        and not isinstance(last, Model)
    ):
        expected = last.predict_proba(features)
    elif hasattr(last, "classes_"):
        return float(np.mean(model.predict(X) != last.predict(features)))
    else:
        expected = _through(last, features)
    pairs = zip(model.run(X), expected, strict=True)
    return max(float(np.abs(np.ravel(own) - np.ravel(theirs)).max()) for own, theirs in pairs)

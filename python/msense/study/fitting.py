"""Fitting pipelines on a data set, with each front end run only once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import has_fit_parameter

from msense.arrays import check_rate, pack
from msense.augmentation import Augmented
from msense.conversion import convert
from msense.data import Dataset
from msense.frontends import FrontEnd
from msense.model import ClipError
from msense.steps import steps_of

Change = Callable[[Any], Any]  # from clips to as many others

# Changed clips are made this many at a time, since their features are much smaller than they are.
_CLIPS_AT_ONCE = 128


@dataclass(frozen=True)
class Prepared:
    """A pipeline cut where it starts to learn, with the data as it is there."""

    front: list[FrontEnd]
    learner: Pipeline
    X: NDArray[Any]
    copies: list[NDArray[Any]]  # of X, for training only
    groups: NDArray[Any] | None  # for a learner that has folds of its own

    def fit(self, y: NDArray[Any], train: NDArray[np.intp]) -> Pipeline:
        """The learning steps alone, fitted on those examples."""
        X = pack([example for version in (self.X, *self.copies) for example in version[train]])
        versions, (name, last) = 1 + len(self.copies), self.learner.steps[-1]
        extras = {}
        if self.groups is not None and has_fit_parameter(last, "groups"):
            extras[f"{name}__groups"] = np.tile(self.groups[train], versions)
        return clone(self.learner).fit(X, np.tile(y[train], versions), **extras)

    def whole(self, fitted: Pipeline) -> Pipeline:
        return make_pipeline(*self.front, *steps_of(fitted))


class Preparer:
    """Front ends learn nothing, so their results serve every fold and every model."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._results: dict[str, NDArray[Any]] = {}

    def prepare(self, estimator: Any) -> Prepared:
        augmented = estimator if isinstance(estimator, Augmented) else None
        steps = [clone(step) for step in steps_of(augmented.estimator if augmented else estimator)]
        if not steps or not hasattr(steps[-1], "predict"):
            raise ValueError(f"a model to compare must end in a classifier: {estimator!r}")
        front: list[FrontEnd] = []
        while isinstance(steps[0], FrontEnd):
            front.append(steps.pop(0))
        if front:
            check_rate(self._data.rate, front[0].input_rate, "the data")
            front[0].fit(self._data.X[:1])

        copies = []
        if augmented:
            settings = augmented.get_params(deep=False) | {"estimator": None}
            for copy in range(augmented.copies):
                copies.append(
                    self.features(front, (settings, copy), partial(augmented.vary, copy=copy))
                )
        groups = self._data.recordings if self._data.groups is None else self._data.groups
        return Prepared(front, make_pipeline(*steps), self.features(front), copies, groups)

    def features(
        self, front: list[FrontEnd], key: Any = None, change: Change | None = None
    ) -> NDArray[Any]:
        """What the front ends give on the data, after a change that `key` stands for."""
        full_key = repr(([step.fingerprint() for step in front], key))
        if full_key not in self._results:
            X = self._data.X
            results = []
            for start in range(0, len(X), _CLIPS_AT_ONCE):
                clips = X[start : start + _CLIPS_AT_ONCE]
                try:
                    results.extend(_transform(front, change(clips) if change else clips))
                except ClipError as error:
                    raise ValueError(
                        f"{self._data.name_of(start + error.index)} {error.problem}"
                    ) from None
            if len(results) != len(X):
                raise ValueError("the front end cuts windows; cut the data with Dataset.windowed")
            self._results[full_key] = pack(results)
        return self._results[full_key]


def _transform(front: list[FrontEnd], clips: Any) -> Any:
    if not front:
        return clips
    model = convert(make_pipeline(*front))
    results = model.run(clips)
    for index, rows in enumerate(results):
        if np.size(rows) == 0:
            raise ClipError(index, model.explain_silence(len(clips[index]), model.output()))
    return results

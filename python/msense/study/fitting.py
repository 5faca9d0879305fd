"""Fitting pipelines on a data set, with each front end run only once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from msense.arrays import check_rate
from msense.conversion import convert, steps_of
from msense.data import Dataset
from msense.frontends import FrontEnd
from msense.model import ClipError


@dataclass(frozen=True)
class Prepared:
    """A pipeline cut where it starts to learn, with the data as it is there."""

    front: list[FrontEnd]
    learner: Pipeline
    X: NDArray[Any]

    def fit(self, y: NDArray[Any], train: NDArray[np.intp]) -> Pipeline:
        """The learning steps alone, fitted on those examples."""
        return clone(self.learner).fit(self.X[train], y[train])

    def whole(self, fitted: Pipeline) -> Pipeline:
        return make_pipeline(*self.front, *steps_of(fitted))


@contextmanager
def _naming_recordings(data: Dataset) -> Iterator[None]:
    try:
        yield
    except ClipError as error:
        raise ValueError(f"{data.name_of(error.index)} {error.problem}") from None


class Preparer:
    """Front ends learn nothing, so their results serve every fold and every model."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._results: dict[str, NDArray[Any]] = {}

    def prepare(self, estimator: Any) -> Prepared:
        steps = [clone(step) for step in steps_of(estimator)]
        if not steps or not hasattr(steps[-1], "predict"):
            raise ValueError(f"a model to compare must end in a classifier: {estimator!r}")
        front: list[FrontEnd] = []
        X = self._data.X
        while isinstance(steps[0], FrontEnd):
            if not front:
                check_rate(self._data.rate, steps[0].input_rate, "the data")
            front.append(steps.pop(0).fit(X[:1]))
            key = joblib.hash(front)
            if key not in self._results:
                with _naming_recordings(self._data):
                    self._results[key] = self._transform(front, X)
            X = self._results[key]
        return Prepared(front, make_pipeline(*steps), X)

    def _transform(self, front: list[FrontEnd], X: NDArray[Any]) -> NDArray[Any]:
        result = front[-1].transform(X)
        for index, rows in enumerate(result):
            if len(rows) == 0:
                model = convert(make_pipeline(*front))
                raise ClipError(
                    index, model.explain_silence(len(self._data.X[index]), model.output())
                )
        return result

"""Choosing between two pipelines on training data alone."""

from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from msense.data import Dataset
from msense.study.fitting import Prepared, Preparer
from msense.study.folds import split

INNER_FOLDS = 3
MARGIN = 0.05  # more than chance moves a small set's accuracy by


@dataclass(frozen=True)
class Choice:
    """The first of two pipelines, unless the second's judge is clearly more accurate.

    The judges are the same pipelines with a quick classifier, so all models get one verdict.
    """

    options: dict[str, Any]
    judges: list[Any]


class Chooser:
    def __init__(self, data: Dataset, seed: int) -> None:
        self.preparer = Preparer(data)
        self._data = data
        self._seed = seed
        self._verdicts: dict[str, str] = {}

    def prepare(self, estimator: Any, train: NDArray[np.intp]) -> Prepared:
        """For training on those examples, which are all that a choice may look at."""
        if isinstance(estimator, Choice):
            key = joblib.hash((estimator.judges, train))
            if key not in self._verdicts:
                first, second = (self._accuracy(judge, train) for judge in estimator.judges)
                self._verdicts[key] = list(estimator.options)[second > first + MARGIN]
            estimator = estimator.options[self._verdicts[key]]
        return self.preparer.prepare(estimator)

    def notes(self) -> list[str]:
        names, counts = np.unique(list(self._verdicts.values()), return_counts=True)
        chosen = ", ".join(f"{name} in {count}" for name, count in zip(names, counts, strict=True))
        return [f"Of {sum(counts)} training set(s), the choice was {chosen}."] if chosen else []

    def _accuracy(self, judge: Any, train: NDArray[np.intp]) -> float:
        data = self._data
        groups, recordings = (v if v is None else v[train] for v in (data.groups, data.recordings))
        inner = Dataset(train, data.y[train], groups, recordings=recordings)
        try:
            folds = split(inner, INNER_FOLDS, self._seed)
        except ValueError:  # too few groups to tell the two apart
            return 0
        prepared = self.preparer.prepare(judge)
        right = 0
        for fold in range(folds.count):
            test = train[folds.test_fold == fold]
            fitted = prepared.fit(data.y, train[folds.test_fold != fold])
            right += np.sum(fitted.predict(prepared.X[test]) == data.y[test])
        return float(right / len(train))

"""What all classifiers share: fitting, and running the model that training gave."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import validate_data

from msense import _native as native
from msense import labels, runtime
from msense.arrays import Ends, Floats
from msense.classifiers.checks import (
    checked_rows,
    checked_targets,
    holds_clips,
    numbered_classes,
    refuse_uneven,
)
from msense.model import Model

ClassWeight = Mapping[Any, float] | str | None


class Classifier(ClassifierMixin, BaseEstimator):
    """After `fit`, `model_` is the trained `Model` and `classes_` holds the labels."""

    class_weight: ClassWeight
    model_: Model

    def _train(self, builder: Any, examples: Any, context: Any) -> None:
        raise NotImplementedError

    def _rows(self, X: Any) -> tuple[Floats, Ends | None]:
        """The training rows and, where an example has many, where each example ends."""
        if holds_clips(X):
            raise ValueError(
                f"{type(self).__name__} takes one row for each example, and X holds clips of many; "
                "put msense.Summary() before it"
            )
        refuse_uneven(X)
        return validate_data(self, X, dtype=np.float32, order="C"), None

    def _builder(self, width: int) -> Any:
        return native.builder_new(width, 0)

    def _threads(self) -> AbstractContextManager[None]:
        n_jobs = getattr(self, "n_jobs", None)
        return nullcontext() if n_jobs is None else runtime.use_threads(effective_n_jobs(n_jobs))

    def fit(self, X: Any, y: Any) -> Self:
        rows, ends = self._rows(X)
        y = column_or_1d(checked_targets(y, len(rows if ends is None else ends)), warn=True)
        classes, numbers = numbered_classes(y)
        texts, label_type = labels.encode(classes)
        weights = compute_class_weight(self.class_weight, classes=classes, y=y)

        builder = self._builder(rows.shape[1])
        with self._threads():
            self._train(builder, (rows, numbers, weights, ends), runtime.context())
        native.add_output(builder, "label", texts, label_type)
        self.model_ = Model(native.builder_finish(builder))
        self.classes_ = classes
        return self

    def _scores(self, X: Any) -> Floats:
        return self._run(checked_rows(self, X, "model_"))

    def _run(self, X: Any) -> Floats:
        if vars(self).get("n_jobs") is None:  # a `with` block costs as much as a small row
            return self.model_.run(X)
        with self._threads():
            return self.model_.run(X)

    def predict(self, X: Any) -> NDArray[Any]:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> Floats:
        return self._scores(X)

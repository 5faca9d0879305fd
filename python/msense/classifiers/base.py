"""What all classifiers share: checking data, and holding the model that training gave."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from msense import _native as native
from msense import labels, runtime
from msense.arrays import Ends, Floats
from msense.model import Model

ClassWeight = Mapping[Any, float] | str | None


def holds_clips(X: Any) -> bool:
    """Whether each element of X is a matrix of frames, and not one row."""
    if isinstance(X, np.ndarray) and X.dtype != object:
        return X.ndim == 3
    return isinstance(X, list | tuple | np.ndarray) and len(X) > 0 and np.ndim(X[0]) == 2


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
        return validate_data(self, X, dtype=np.float32, order="C"), None

    def _builder(self, width: int) -> Any:
        return native.builder_new(width, 0)

    def _threads(self) -> AbstractContextManager[None]:
        n_jobs = getattr(self, "n_jobs", None)
        return nullcontext() if n_jobs is None else runtime.use_threads(effective_n_jobs(n_jobs))

    def fit(self, X: Any, y: Any) -> Self:
        rows, ends = self._rows(X)
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(y)
        count = len(rows if ends is None else ends)
        if len(y) != count:
            raise ValueError(f"X and y have inconsistent numbers of samples: {count} and {len(y)}")
        classes, numbers = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y must have at least two classes, and has 1 class: {classes[0]}")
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
        # scikit-learn's checks take a hundred times longer than one row does, so plain arrays go
        # straight to the library, which makes the same ones.
        plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and len(X) > 0
        if not (plain and X.shape[1] == vars(self).get("n_features_in_") and self._unnamed()):
            check_is_fitted(self, "model_")
            X = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        return self._run(X)

    def _run(self, X: Any) -> Floats:
        if vars(self).get("n_jobs") is None:  # a `with` block costs as much as a small row
            return self.model_.run(X)
        with self._threads():
            return self.model_.run(X)

    def _unnamed(self) -> bool:
        return "model_" in vars(self) and "feature_names_in_" not in vars(self)

    def predict(self, X: Any) -> NDArray[Any]:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> Floats:
        return self._scores(X)

"""Estimators that are a thin cover over the one model which `fit` puts together."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from msense.model import Model


class WholeModelClassifier(ClassifierMixin, BaseEstimator):
    """After `fit`, `model_` leads from the raw input to the labels."""

    model_: Model

    @property
    def classes_(self) -> NDArray[Any] | None:
        return self.model_.classes

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self, "model_")
        return self.model_.predict(X)

    def predict_proba(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self, "model_")
        return self.model_.predict_proba(X)

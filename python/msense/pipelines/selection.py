"""Choosing features from the training data alone."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from msense import _native as native
from msense import runtime
from msense.building.examples import labelled
from msense.settings import configure, parameters, zero_for_none


@parameters
class SelectFeatures(SelectorMixin, BaseEstimator):
    """Keeps features that tell classes apart and do not repeat each other.

    As a step of a pipeline, it is fitted inside each training fold.

    Args:
        significance: a feature must tell some class from the rest at this level, by Welch's t-test
            with Bonferroni's correction for the classes. The best one is kept in any case.
        max_correlation: with any feature that has a higher t and is kept.
    """

    significance: float = 0.05
    max_correlation: float = 0.9
    max_features: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        rows, y = validate_data(  # the library checks that they are finite
            self, X, y, dtype=np.float32, order="C", ensure_min_samples=2, ensure_all_finite=False
        )
        check_classification_targets(y)
        _, numbers = np.unique(y, return_inverse=True)
        config = configure(
            native.selection_defaults(),
            significance=self.significance,
            max_correlation=self.max_correlation,
            max_features=zero_for_none("max_features", self.max_features),
        )
        kept = np.empty(rows.shape[1], np.float32)
        native.select_features(labelled(rows, numbers), config, runtime.context(), kept)
        self.support_ = kept.astype(bool)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

"""The checks of data that scikit-learn asks of every estimator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data


def holds_clips(X: Any) -> bool:
    """Whether each element of X is a matrix of frames, and not one row."""
    if isinstance(X, np.ndarray) and X.dtype != object:
        return X.ndim == 3
    return isinstance(X, list | tuple | np.ndarray) and len(X) > 0 and np.ndim(X[0]) == 2


def refuse_uneven(X: Any) -> None:
    """Sound of several lengths is taken for rows, which NumPy then refuses in its own words."""
    listed = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype == object)
    if listed and len({len(row) for row in X if isinstance(row, np.ndarray) and row.ndim}) > 1:
        raise ValueError(
            "the rows of X differ in length; for signals, put a front end first, as in "
            "make_pipeline(msense.PLP(rate), msense.Summary(), classifier)"
        )


def checked_targets(y: Any, examples: int, dtype: Any = None) -> NDArray[Any]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    targets: NDArray[Any] = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
    if len(targets) != examples:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {examples} and {len(targets)}"
        )
    return targets


def numbered_classes(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The classes, and the number of each label's."""
    check_classification_targets(y)
    classes, numbers = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y must have at least two classes, and has 1 class: {classes[0]}")
    return classes, numbers


def checked_rows(estimator: Any, X: Any, fitted: str) -> Any:
    """For an estimator that has the attribute `fitted` once it is.

    scikit-learn's checks take a hundred times longer than one row does, so plain arrays go straight
    to the library, which makes the same ones.
    """
    state = vars(estimator)
    plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and len(X) > 0
    unnamed = fitted in state and "feature_names_in_" not in state
    if plain and unnamed and X.shape[1] == state.get("n_features_in_"):
        return X
    check_is_fitted(estimator, fitted)
    return validate_data(estimator, X, dtype=np.float32, order="C", reset=False)

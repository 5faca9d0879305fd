"""The novelty of rows from people whom a learner has not seen."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from msense.arrays import Floats

_MOST_FOLDS = 8
_BLOCKS = 5

Mask = NDArray[np.bool_]


def _folds(numbers: NDArray[Any], groups: Any) -> NDArray[Any]:
    """The fold of each row. Without groups, each class is cut into runs of neighbouring rows."""
    folds = np.zeros(len(numbers), int)
    if groups is None:
        for own in (numbers == number for number in range(numbers.max() + 1)):
            folds[own] = np.arange(own.sum()) * _BLOCKS // own.sum()
        return folds
    if np.shape(groups) != numbers.shape:
        raise ValueError(f"groups must have one for each of the {len(numbers)} rows")
    count = len(np.unique(groups))
    if count < 2:
        raise ValueError("groups must have at least two, so that one can be held out")
    for fold, (_, held) in enumerate(
        GroupKFold(min(count, _MOST_FOLDS)).split(numbers, None, groups)
    ):
        folds[held] = fold
    return folds


def held_out_novelty(
    numbers: NDArray[Any], groups: Any, score: Callable[[Mask, Mask], Floats]
) -> Floats:
    """`score` fits on some rows, and gives the novelty of others. A row whose class only its own
    fold has is rightly novel, so it is left out."""
    folds = _folds(numbers, groups)
    scores = []
    for fold in np.unique(folds):
        taught = np.unique(numbers[folds != fold])
        held = (folds == fold) & np.isin(numbers, taught)
        if len(taught) >= 2 and held.any():
            scores.append(score(folds != fold, held))
    if not scores:
        raise ValueError(
            "the threshold cannot be calibrated: at least two classes must each have "
            + ("more than 1 sample" if groups is None else "rows in more than one group")
        )
    return np.concatenate(scores)

"""Splitting a data set so that no person, or else no recording, is on both sides."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from msense.data import Dataset


@dataclass(frozen=True)
class Folds:
    test_fold: NDArray[np.intp]  # for each example
    units: NDArray[Any]  # for each example, what it was kept together with
    count: int
    notes: list[str]


def _deal(units: NDArray[np.intp], y: NDArray[Any], count: int, seed: int) -> NDArray[np.intp]:
    """Deals the units out class by class, so that each fold gets its share of each class."""
    _, first_examples = np.unique(units, return_index=True)
    order = np.random.default_rng(seed).permutation(len(first_examples))
    order = order[np.argsort(y[first_examples[order]], kind="stable")]
    return (np.argsort(order) % count)[units]


def _missing_classes(y: NDArray[Any], test_fold: NDArray[np.intp], count: int) -> list[str]:
    notes = []
    for fold in range(count):
        trained = np.unique(y[test_fold != fold])
        if len(trained) < 2:
            raise ValueError(f"fold {fold + 1} leaves only the class '{trained[0]}' to train on")
        for label in np.setdiff1d(y, trained):
            notes.append(
                f"The class '{label}' is missing from the training data of fold {fold + 1}, "
                f"so its {np.sum(y == label)} examples all count as errors."
            )
    return notes


def split(data: Dataset, folds: int, seed: int) -> Folds:
    if not isinstance(folds, int | np.integer) or folds < 2:
        raise ValueError(f"folds must be a whole number of at least 2, not {folds!r}")
    names = data.groups if data.groups is not None else data.recordings
    units = np.arange(len(data)) if names is None else np.unique(names, return_inverse=True)[1]
    total = len(np.unique(units))
    count = min(folds, total)
    if count < 2:
        raise ValueError("the data needs at least two groups or recordings to keep apart")

    if data.groups is None:
        test_fold = _deal(units, data.y, count, seed)
        note = (
            f"The data has no groups, so its {total} recordings were split into {count} folds by "
            "recording. If one person made several, expect lower accuracy on new people."
        )
    else:
        test_fold = np.empty(len(data), np.intp)
        for fold, (_, test) in enumerate(GroupKFold(count).split(units, groups=units)):
            test_fold[test] = fold
        note = f"The {total} groups were kept apart across {count} folds."
    return Folds(test_fold, units, count, [note, *_missing_classes(data.y, test_fold, count)])

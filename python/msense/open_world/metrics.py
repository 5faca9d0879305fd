"""Scores for clusters, and for classifiers that may answer with classes of their own."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msense import _native as native


class BCubed(NamedTuple):
    precision: float
    recall: float
    f_score: float


def _outcomes(truth: Any, answers: Any, known: list[Any]) -> NDArray[np.int32]:
    """Numbers the labels, the known ones first."""
    columns = [np.asarray(column) for column in (truth, answers)]
    if columns[0].ndim != 1 or columns[0].shape != columns[1].shape:
        raise ValueError(
            f"there must be one answer for each label, not {columns[1].shape} "
            f"for {columns[0].shape}"
        )
    numbers = {label: number for number, label in enumerate(known)}
    numbered = [[numbers.setdefault(x, len(numbers)) for x in c.tolist()] for c in columns]
    return np.array(numbered, np.int32).T


def bcubed(truth: Any, clusters: Any) -> BCubed:
    """Over the samples, the mean share of one's cluster that is of one's class (precision), and of
    one's class that is in one's cluster (recall)."""
    return BCubed(*native.score_bcubed(_outcomes(truth, clusters, [])))


def open_world_metric(truth: Any, answers: Any, known: Iterable[Any]) -> float:
    """The share of samples that are of a `known` class and answered with it, plus the share that
    are of another and answered with another, times the B-cubed F-score of those answers.

    Each discovered class is a cluster there, and so is the answer "unknown".
    """
    classes = list(dict.fromkeys(known))
    return float(native.score_open_world(_outcomes(truth, answers, classes), len(classes)))

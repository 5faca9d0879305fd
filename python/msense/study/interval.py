"""How sure an accuracy is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit


def accuracy_interval(correct: NDArray[np.bool_], units: NDArray[Any]) -> tuple[float, float]:
    """A 95% Wilson interval that allows for one person's examples being right or wrong together.

    The number of examples is replaced by the number of independent ones that would give the
    variance seen between units, and the normal quantile by Student's for the number of units.
    """
    accuracy = correct.mean()
    surplus = np.bincount(np.unique(units, return_inverse=True)[1], correct - accuracy)
    count = len(surplus)
    variance = (surplus**2).sum() * count / (count - 1) / len(correct) ** 2
    effective = min(len(correct), accuracy * (1 - accuracy) / variance if variance > 0 else np.inf)
    doubt = stdtrit(count - 1, 0.975) ** 2 / effective
    centre = (accuracy + doubt / 2) / (1 + doubt)
    half = np.sqrt(doubt * accuracy * (1 - accuracy) + doubt**2 / 4) / (1 + doubt)
    return float(np.clip(centre - half, 0, accuracy)), float(np.clip(centre + half, accuracy, 1))

"""How a learner takes the known classes of people whom it has not seen."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from msense import _native as native
from msense.arrays import Floats
from msense.open_world.learner import Learner

_MOST_FOLDS = 8
_BLOCKS = 5
_LEAST_CONTRAST = 1.25  # for wearers who are less steady than those at hand
_MOST_CONTRAST = 2  # beyond it, people do an activity in several ways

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
    splitter = GroupKFold(min(count, _MOST_FOLDS))
    for fold, (_, held) in enumerate(splitter.split(numbers, None, groups)):
        folds[held] = fold
    return folds


def held_out(numbers: NDArray[Any], groups: Any) -> list[tuple[Mask, Mask]]:
    """The rows to fit on and those to judge, for each fold. A row whose class only its own fold has
    is rightly novel, so it is left out."""
    folds = _folds(numbers, groups)
    parts = []
    for fold in np.unique(folds):
        taught = np.unique(numbers[folds != fold])
        held = (folds == fold) & np.isin(numbers, taught)
        if len(taught) >= 2 and held.any():
            parts.append((folds != fold, held))
    if not parts:
        raise ValueError(
            "the threshold cannot be calibrated: at least two classes must each have "
            + ("more than 1 sample" if groups is None else "rows in more than one group")
        )
    return parts


def contrasts(
    learner: Learner, rows: Floats, numbers: NDArray[Any], wearers: NDArray[Any]
) -> Iterator[float]:
    """For each large cluster in one wearer's rows of one class: how many times as novel it is as
    the least novel one there. It is 1 where people do an activity in one way."""
    info = learner.info  # which the config points into
    config = info.config
    power = 2 if config.metric == native.EUCLIDEAN else 1  # a learner compares squares
    for wearer, number in sorted(set(zip(wearers.tolist(), numbers.tolist(), strict=True))):
        own = rows[(wearers == wearer) & (numbers == number)][: config.queue]
        if len(own) < config.min_cluster:
            continue
        clusters = learner.clusters_in(own)
        sizes = np.bincount(clusters + 1)[1:]
        counted = np.flatnonzero(2 * sizes >= config.min_cluster)
        if len(counted) > 0:
            novelty = learner.novelty(np.stack([own[clusters == c].mean(axis=0) for c in counted]))
            ratios = novelty.astype(float) / max(novelty.min(), 1e-9)
            yield from ratios[sizes[counted] >= config.min_cluster] ** power


def contrast_for(seen: list[float], rate: float) -> float:
    """One that at most that share of those seen exceed, or infinity where the rule is unsound."""
    contrast = float(np.quantile(seen, 1 - rate, method="higher")) if seen else np.inf
    return max(contrast, _LEAST_CONTRAST) if contrast <= _MOST_CONTRAST else np.inf

"""Clusters and exemplars among unlabelled rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import runtime
from msense.arrays import Floats, as_floats
from msense.settings import choose, whole

METRICS = {"cosine": native.COSINE, "euclidean": native.EUCLIDEAN}
Numbers = NDArray[np.int32]


def _as_rows(X: Any) -> Floats:
    rows = as_floats(X, "X")
    if rows.ndim != 2:
        raise ValueError(f"X must be rows x features, not {rows.shape}")
    return rows


def finch(X: Any, metric: str = "cosine") -> Numbers:
    """FINCH's partitions, finest first: levels x rows of cluster numbers.

    Each row is linked to its nearest neighbour, and that is repeated on the clusters' means until
    only one cluster would be left. Neighbours are exact, and memory is linear in the rows.
    """
    rows = _as_rows(X)
    numbers = np.empty((len(rows).bit_length(), len(rows)), np.int32)
    levels = native.finch(rows, choose("metric", metric, METRICS), runtime.context(), numbers)
    return numbers[:levels]


def herd(X: Any, count: int) -> Numbers:
    """The indices of `count` exemplars, each of which keeps their mean direction nearest to X's."""
    rows = _as_rows(X)
    numbers = np.empty(min(whole("count", count), len(rows)), np.int32)
    native.herd(rows, runtime.context(), numbers)
    return numbers

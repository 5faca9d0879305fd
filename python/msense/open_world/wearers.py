"""Whose rows a learner observes."""

from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from msense import _native as native


def wearers_of(groups: Any, count: int) -> NDArray[np.uint32]:
    """A number for each row. It is a hash of the group's text, so it outlasts a restart."""
    if groups is None:
        return np.zeros(count, np.uint32)
    if isinstance(groups, str) and groups == "mixed":
        return np.full(count, native.ANYONE, np.uint32)
    if np.shape(groups) != (count,):
        raise ValueError(f'groups must be "mixed", or have one for each of the {count} rows')
    names, places = np.unique(np.asarray(groups).astype(str), return_inverse=True)
    return np.array([crc32(name.encode()) % native.ANYONE for name in names], np.uint32)[places]

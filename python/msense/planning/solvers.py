"""The C planners, on arrays. include/msense/plan.h describes the records."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msense import _native as native

Places = NDArray[np.int32]
Records = NDArray[np.void]

DEMAND = np.dtype(
    [
        ("input", "u4"),
        ("second_input", "u4"),
        ("delivered", "?"),
        ("bytes", "f8"),
        ("memory", "f8"),
        ("ms", "f8", (native.MAX_SITES,)),
    ],
    align=True,
)
WAY = np.dtype(
    [("app", "u4"), ("awake", "u4"), ("mj", "f4"), ("busy_ms", "f4", (native.MAX_SITES,))]
)


class Estimate(NamedTuple):
    ms: float
    mj: float
    fits: bool
    awake: int
    site_ms: NDArray[np.float64]
    site_mj: NDArray[np.float64]


class Problem(NamedTuple):
    """Where to put the stages of one app."""

    sites: list[Any]
    stages: Records  # of DEMAND
    input_bytes: float
    limit_ms: float

    def estimate(self, places: Sequence[int] | Places) -> Estimate:
        return Estimate(*native.estimate_placement(self, places))

    def solve(self) -> tuple[Places, bool]:
        """MAUI's placement, and whether it is proven to be the best."""
        places = np.empty(len(self.stages), np.int32)
        return places, native.plan_app(self, places)

    def ways(self) -> tuple[Records, Places]:
        """Those to offer the scheduler, and the placement of each."""
        ways = np.empty(native.MAX_WAYS, WAY)
        places = np.empty((native.MAX_WAYS, len(self.stages)), np.int32)
        count = native.list_ways(self, ways, places)
        return ways[:count], places[:count]


class Workload(NamedTuple):
    """What several apps need within one period."""

    ways: Records  # of WAY
    jobs: NDArray[np.uint32]
    capacity_ms: NDArray[np.float32]
    wake_mj: NDArray[np.float32]

    def schedule(self) -> NDArray[np.int32]:
        """LEO's count of jobs for each way."""
        counts = np.empty(len(self.ways), np.int32)
        native.schedule(self, np.empty(native.schedule_size(self), np.uint8), counts)
        return counts

"""The tail of some values: its Weibull, and the threshold that cuts it off."""

from typing import Any

from msense import _native as native
from msense import runtime
from msense.arrays import as_floats


def fit_weibull(values: Any) -> tuple[float, float]:
    """The (shape, scale) of greatest likelihood. Equal values give (10000, that value)."""
    return native.fit_weibull(as_floats(values, "values"), runtime.context())  # type: ignore[no-any-return]


def rejection_threshold(scores: Any, rate: float) -> float:
    """The least of the scores that a further one exceeds with a probability of at most `rate`."""
    return float(native.rejection_threshold(as_floats(scores, "scores"), float(rate)))

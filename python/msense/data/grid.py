"""From rows with timestamps to even samples: the rate, the gaps, and the interpolation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msense.arrays import Floats
from msense.data.clock import Times

GAP_PERIODS = 3.5  # a longer step has lost three samples or more
SLACK = 0.05  # how far a clock may be from its nominal rate

_NOMINAL_HZ = np.array(
    [1, 2, 4, 5, 8, 10, 12.5, 16, 20, 25, 30, 32, 40, 50, 60, 64, 100, 120, 125, 128, 160, 200, 250]
    + [256 * 2**n for n in range(5)]
    + [400, 500, 800, 1000, 2000, 4000, 8000, 16000, 22050, 44100, 48000]
)


@dataclass(frozen=True)
class Pace:
    rate: float
    longest_step: float  # seconds; a longer one is a gap
    coarse: bool = False  # many rows share a timestamp, so the rows are taken as even

    def breaks(self, times: Times) -> NDArray[np.intp]:
        """The rows that follow a gap, or a step back in time."""
        steps = np.diff(times)
        return np.flatnonzero((steps < 0) | (steps > self.longest_step)) + 1

    def is_even(self, times: Times) -> bool:
        """Whether the times are those of an even grid, rounded to the digits that were written."""
        if self.coarse:
            return True
        elapsed = times - times[0]
        drift = np.ptp(elapsed - np.arange(len(times)) / self.rate)
        # The least digit that would explain the drift; at a whole period it could hide a lost row.
        digit = 10 ** np.ceil(np.log10(max(drift * 0.99, 1e-12)))
        rounded = np.abs(elapsed / digit - np.round(elapsed / digit)).max() < 0.01
        return bool(drift * self.rate < 0.01 or (rounded and digit * self.rate < 0.9))

    def regrid(self, times: Times, values: Floats) -> Floats:
        """Interpolates linearly, from the first time to the grid point nearest the last."""
        elapsed = times - times[0]
        grid = np.arange(round(elapsed[-1] * self.rate) + 1) / self.rate
        even = np.empty((len(grid), values.shape[1]), np.float32)
        for channel in range(values.shape[1]):
            even[:, channel] = np.interp(grid, elapsed, values[:, channel])
        return even


def _rounded(rate: float, digits: int) -> float:
    return float(f"{rate:.{digits}g}")


def _nominal(rate: float, slack: float) -> float | None:
    nearest = float(_NOMINAL_HZ[np.abs(_NOMINAL_HZ / rate - 1).argmin()])
    return nearest if abs(nearest / rate - 1) <= slack else None


def _rate_before_losses(steps: Times) -> float:
    """Where the jitter is small, a step of two periods is seen to be a lost sample."""
    periods = steps / np.median(steps)
    if np.mean(np.abs(periods - np.round(periods)) < 0.25) > 0.95:
        return float(np.maximum(np.round(periods), 1).sum() / steps.sum())
    return float(1 / steps.mean())


def measure(times: Times, source_rate: float | None) -> Pace:
    """The pace of one run of rows, which may have gaps."""
    steps = np.diff(times)
    if np.sum(steps > 0) <= np.sum(steps < 0):
        raise ValueError("its time does not advance from row to row, so it gives no rate")
    usual = float(np.median(steps[steps > 0]))
    steps = steps[(steps >= 0) & (steps <= GAP_PERIODS * usual)]
    rate = float(1 / steps.mean())
    coarse = bool(np.mean(steps == 0) > 0.1)
    if coarse and not source_rate:
        raise ValueError(
            f"its rows share timestamps, about {rate:.3g} rows a second; "
            "if they are the even samples of one sensor, give source_rate"
        )
    if source_rate:
        # A coarse clock can miss most of a tick at each end.
        slack = 2 * SLACK + (2 * usual / steps.sum() if coarse else 0)
        found = (rate,) if coarse else (rate, _rate_before_losses(steps))
        if all(abs(own / source_rate - 1) > slack for own in found):
            raise ValueError(
                f"its times give {rate:.4g} Hz, and source_rate says {source_rate:g} Hz; "
                "to resample it, give rate"
            )
        longest = max(1.5 * usual if coarse else 0, GAP_PERIODS / source_rate)
        return Pace(source_rate, longest, coarse)

    stretch = max(np.split(times, Pace(rate, GAP_PERIODS * usual).breaks(times)), key=len)
    if _nominal(rate, 0.01) is None:  # an unusual rate is kept if the clock holds it exactly
        for digits in range(2, 7):
            pace = Pace(_rounded(rate, digits), GAP_PERIODS / rate)
            if pace.is_even(stretch):
                return pace
    rate = _rate_before_losses(steps)
    rate = _nominal(rate, SLACK) or _rounded(rate, 2)
    return Pace(rate, GAP_PERIODS / rate)

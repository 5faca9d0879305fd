"""One recording."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from msense import _native as native
from msense.arrays import Floats, width_of
from msense.model import Model
from msense.settings import positive

KINDS = ("audio", "motion", "eeg")


@dataclass(frozen=True, eq=False)
class Signal:
    """`samples` is float32, samples x channels, or one-dimensional for one channel.

    Attributes:
        names: of the channels, where the file has them.
        kind: "audio", "motion", "eeg", or None where the file does not say.
    """

    samples: Floats
    rate: float
    names: list[str] | None = None
    kind: str | None = None

    @property
    def channels(self) -> int:
        return width_of(self.samples)

    def resampled(self, rate: float) -> "Signal":
        if positive("rate", rate) == self.rate:
            return self
        resampler = _resampler(self.channels, self.rate, float(rate))
        rows = self.samples.reshape(len(self.samples), self.channels)
        if self.kind == "audio" or len(rows) == 0:
            result = resampler.run([rows])[0]
        else:
            # The resampler pads with zeros, so gravity or an electrode's offset would ring at both
            # ends. The line through the end samples is taken off, and put back afterwards.
            slope = (rows[-1].astype(float) - rows[0]) / max(len(rows) - 1, 1)
            result = resampler.run([rows - rows[0] - np.outer(np.arange(len(rows)), slope)])[0]
            line = rows[0] + np.outer(np.arange(len(result)) * (self.rate / rate), slope)
            result = (result + line).astype(np.float32)
        return replace(self, samples=result[:, 0] if self.samples.ndim == 1 else result, rate=rate)

    def mixed_down(self) -> "Signal":
        if self.channels == 1:
            return self
        return replace(self, samples=self.samples.mean(axis=1), names=None)


def kind_by_rate(rate: float) -> str | None:
    """A guess. Between the two limits, motion sensors and EEG amplifiers are both common."""
    return "audio" if rate >= 4000 else "motion" if rate <= 100 else None


@lru_cache(maxsize=16)
def _resampler(channels: int, rate: float, to: float) -> Model:
    builder = native.builder_new(channels, rate)
    native.add_resample(builder, to)
    return Model(native.builder_finish(builder))

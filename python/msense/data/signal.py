"""One recording."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile

from msense import _native as native
from msense.arrays import Floats, width_of
from msense.files import PathLike
from msense.model import Model
from msense.settings import positive

SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aiff", ".aif")


@dataclass(frozen=True, eq=False)
class Signal:
    """`samples` is float32, samples x channels, or one-dimensional for one channel."""

    samples: Floats
    rate: float

    @property
    def channels(self) -> int:
        return width_of(self.samples)

    def resampled(self, rate: float) -> "Signal":
        if rate == self.rate:
            return self
        samples = _resampler(self.channels, self.rate, positive("rate", rate)).run([self.samples])[
            0
        ]
        return Signal(samples[:, 0] if self.samples.ndim == 1 else samples, rate)

    def mixed_down(self) -> "Signal":
        return self if self.channels == 1 else Signal(self.samples.mean(axis=1), self.rate)


@lru_cache(maxsize=16)
def _resampler(channels: int, rate: float, to: float) -> Model:
    builder = native.builder_new(channels, rate)
    native.add_resample(builder, to)
    return Model(native.builder_finish(builder))


def read_signal(path: PathLike, rate: float | None = None) -> Signal:
    """Reads a sound file, scaled to [-1, 1]. `rate` resamples it."""
    try:
        if Path(path).stat().st_size == 0:
            raise ValueError("it is empty")
        with Path(path).open("rb") as file:
            samples, own_rate = soundfile.read(file, dtype="float32")
        if len(samples) == 0:
            raise ValueError("it has no samples")
        if not np.isfinite(samples).all():
            raise ValueError("it has a NaN or an infinity")
        return Signal(samples, own_rate).resampled(own_rate if rate is None else rate)
    except soundfile.LibsndfileError as error:
        raise ValueError(f"{path}: cannot read it: {error.error_string}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None

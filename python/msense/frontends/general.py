"""Front ends for any kind of signal."""

from typing import Any

from msense import _native as native
from msense.frontends.base import FrontEnd
from msense.settings import positive


class Resample(FrontEnd):
    """Changes the sample rate from `rate` to `to`, without delay. int16 is taken as PCM."""

    _audio = True
    _keeps_channels = True

    def __init__(self, rate: float, to: float) -> None:
        self.rate = rate
        self.to = to

    def add_to(self, builder: Any) -> None:
        native.add_resample(builder, positive("to", self.to))


class Summary(FrontEnd):
    """One row for a clip: its columns' means, then their medians, standard deviations, minima,
    maxima, 25th and 75th percentiles, as NumPy defines them by default."""

    def add_to(self, builder: Any) -> None:
        native.add_summary(builder)

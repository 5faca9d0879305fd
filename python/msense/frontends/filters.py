"""Filters. They are causal unless asked otherwise, and treat every channel alike."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

from msense import _native as native
from msense.frontends.base import FrontEnd
from msense.frontends.spectra import TAPERS
from msense.settings import choose, configure, parameters, positive, whole, zero_for_none


@parameters
class _Filter(FrontEnd):
    _keeps_channels = True

    rate: float
    _: KW_ONLY
    zero_phase: bool = False
    steady: bool = False

    def _phase(self) -> Any:
        if self.zero_phase:
            return native.ZERO_PHASE
        return native.STEADY if self.steady else native.CAUSAL


@parameters
class _BandFilter(_Filter):
    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    stop: bool = False

    def _band(self) -> Any:
        low, high = zero_for_none("low", self.low), zero_for_none("high", self.high)
        return configure(native.band(), low_hz=low, high_hz=high, stop=self.stop)


@parameters
class Butterworth(_BandFilter):
    """Passes what is above `low` and below `high` Hz, as SciPy's `butter` and `sosfilt` do.

    Args:
        low, high: leave one out for a low-pass or a high-pass filter.
        stop: remove what is between the two instead.
        zero_phase: run forwards and backwards over the whole clip, as `sosfiltfilt` does.
        steady: start as if the signal had always had its first value, so an offset does not ring.
    """

    order: int = 4

    def add_to(self, builder: Any) -> None:
        native.add_butterworth(builder, self._band(), whole("order", self.order), self._phase())


@parameters
class FIR(_BandFilter):
    """A tapered sinc, as SciPy's `firwin` designs it, with the settings of `Butterworth`.

    Args:
        taps: odd; None for enough to turn within the width of the narrowest band.
        zero_phase: look half the taps ahead, with the end samples repeated.
    """

    taps: int | None = None
    _: KW_ONLY
    window: str = "hamming"

    def add_to(self, builder: Any) -> None:
        taps = whole("taps", zero_for_none("taps", self.taps))
        native.add_fir(
            builder, self._band(), taps, choose("window", self.window, TAPERS), self._phase()
        )


@parameters
class Notch(_Filter):
    """Removes mains hum at `hz` and its multiples up to `harmonics` times that.

    Each notch is `hz / quality` wide. `zero_phase` and `steady` are as for `Butterworth`.
    """

    hz: float = 50
    _: KW_ONLY
    quality: float = 30
    harmonics: int = 1

    def add_to(self, builder: Any) -> None:
        hz, quality = positive("hz", self.hz), positive("quality", self.quality)
        native.add_notch(builder, hz, quality, whole("harmonics", self.harmonics), self._phase())


@parameters
class Reference(FrontEnd):
    """Takes the mean of those channels, or by default of all, off every channel."""

    _keeps_channels = True

    channels: Sequence[int] | None = None

    def add_to(self, builder: Any) -> None:
        if self.channels is not None and len(self.channels) == 0:
            raise ValueError("channels must name at least one, or be None for all")
        chosen = [] if self.channels is None else self.channels
        native.add_reference(builder, [whole("channels", channel) for channel in chosen])

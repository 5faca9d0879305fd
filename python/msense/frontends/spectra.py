"""Spectra, and features of them. Results list all channels for one bin or band, then the next."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense.arrays import Floats
from msense.building.geometry import Axis, native_geometry
from msense.frontends.base import FrontEnd
from msense.settings import choose, configure, parameters, samples_in, whole, zero_for_none

TAPERS = {
    "hann": native.HANN,
    "hamming": native.HAMMING,
    "blackman": native.BLACKMAN,
    "boxcar": native.RECTANGLE,
    "povey": native.POVEY,
}
EEG_BANDS = {
    "delta": (1, 4),
    "theta": (4, 8),
    "alpha": (8, 13),
    "beta": (13, 30),
    "gamma": (30, 45),
}


def window(name: str, length: int, *, periodic: bool = True) -> Floats:
    """A window function: "hann", "hamming", "blackman", "boxcar" or Kaldi's "povey"."""
    values = np.empty(whole("length", length), np.float32)
    native.fill_taper(choose("name", name, TAPERS), bool(periodic), values)
    return values


@parameters
class _Spectral(FrontEnd):
    _removes_mean: ClassVar[bool] = False
    _default_seconds: ClassVar[float] = 0.032

    rate: float
    _: KW_ONLY
    length: int | None = None
    hop: int | None = None
    fft_length: int | None = None
    window: str = "hann"

    def _config(self) -> Any:
        default = samples_in("rate", self._default_seconds, self.rate) if self.length is None else 0
        return configure(
            native.spectrum_config(),
            length=default or self.length,
            hop=zero_for_none("hop", self.hop),
            fft_length=zero_for_none("fft_length", self.fft_length),
            taper=choose("window", self.window, TAPERS),
            remove_mean=self._removes_mean,
        )

    @property
    def frequencies(self) -> NDArray[np.floating]:
        """Of the bins, in Hz."""
        config = self._config()
        length: int = config.fft_length or config.length
        return np.arange(length // 2 + 1) * (self.input_rate / length)


class STFT(_Spectral):
    """The complex spectrum of each whole frame: frames x bins, and x channels if there are several.

    Args:
        length: samples in a frame; None for 32 ms.
        hop: samples from one to the next; None for half a frame.
        fft_length: to pad frames to.
    """

    def add_to(self, builder: Any) -> None:
        native.add_stft(builder, self._config(), False)

    def _present(self, rows: Floats, channels: tuple[int, ...]) -> NDArray[Any]:
        parts = rows.reshape(len(rows), len(self.frequencies), 2, *channels)
        return np.ascontiguousarray(np.moveaxis(parts, 2, -1)).view(np.complex64)[..., 0]


class Spectrogram(_Spectral):
    """The squared magnitude of `STFT`, with the same settings."""

    def add_to(self, builder: Any) -> None:
        native.add_stft(builder, self._config(), True)

    def _present(self, rows: Floats, channels: tuple[int, ...]) -> NDArray[Any]:
        return rows.reshape(len(rows), len(self.frequencies), *channels)


class SliceSpectra(_Spectral):
    """For each frame of `STFT`: each channel's mean, then the logarithms of its powers about that.

    A row is (1 + bins) x channels. Frames are 1 s long by default.
    """

    _removes_mean = True
    _default_seconds = 1

    def add_to(self, builder: Any) -> None:
        config, channels = self._config(), native.builder_width(builder)
        native.add_stft(builder, config, True)
        frames = native.builder_value(builder) - 1
        native.add_log(builder, 1e-12, 1)
        spectra = native.builder_value(builder)
        native.builder_select(builder, frames)
        whole_frame = native_geometry([Axis(config.length, config.length)], channels)
        native.add_pool(builder, whole_frame, native.MEAN_POOL)
        native.add_join(builder, spectra)


class SpectralShape(_Spectral):
    """For each frame of `STFT`: the centroid, spread, 85% roll-off and peak of the magnitudes in
    Hz, then the flatness and the entropy of the powers, both from 0 to 1."""

    def add_to(self, builder: Any) -> None:
        native.add_spectral_shape(builder, self._config())


class Welch(Spectrogram):
    """A clip's power per Hz, as SciPy's `welch` gives it: bins, or bins x channels.

    The settings are those of `STFT`, but segments are 1 s long by default.
    """

    _removes_mean = True
    _default_seconds = 1

    def add_to(self, builder: Any) -> None:
        native.add_welch(builder, self._config())


@parameters
class BandPower(_Spectral):
    """One row for a clip: the `Welch` power of each channel in each band.

    Args:
        bands: (low, high) pairs in Hz, or a mapping to them; a band holds the bins from low up to
            but not including high. None for delta to gamma, as far as the rate allows.
        relative: give shares of the sum over all bands.
        log: give natural logarithms.
    """

    _removes_mean = True
    _default_seconds = 1

    bands: Sequence[tuple[float, float]] | Mapping[str, tuple[float, float]] | None = None
    _: KW_ONLY
    relative: bool = False
    log: bool = False

    def add_to(self, builder: Any) -> None:
        nyquist = self.input_rate / 2
        default = [
            (low, min(high, nyquist)) for low, high in EEG_BANDS.values() if low + 1 <= nyquist
        ]
        bands = default if self.bands is None else self.bands
        edges = list(bands.values()) if isinstance(bands, Mapping) else bands
        native.add_band_power(builder, self._config(), edges, bool(self.relative))
        if self.log:
            native.add_log(builder, 1e-30, 1)  # far below EEG in volts squared

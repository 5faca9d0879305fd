"""Front ends for sound. They take samples in [-1, 1], or int16 PCM, and give whole frames only."""

import math
from dataclasses import KW_ONLY
from typing import Any

from msense import _native as native
from msense.frontends.base import FrontEnd
from msense.settings import choose, parameters, positive, whole

_PLP_STYLES = {"kaldi": native.PLP_KALDI, "htk": native.PLP_HTK, "bark": native.PLP_BARK}


@parameters
class PLP(FrontEnd):
    """Perceptual linear prediction. Settings left at None have the style's default.

    Args:
        rate: samples a second.
        style: "kaldi" (16 coefficients and their deltas), "htk", or Hermansky's "bark".
        rasta: filter out what changes too slowly to be speech, such as the microphone.
        frame_ms, hop_ms: the length of a frame, and the time from one to the next.
        coefficients: cepstra to keep, the log energy or gain among them.
        order: of the predictor; by default one less than `coefficients`.
        bands: auditory bands, from `low_hz` to `high_hz`.
        deltas: 1 appends deltas, and 2 their deltas too.
    """

    _audio = True

    rate: float = 8000
    _: KW_ONLY
    style: str = "kaldi"
    rasta: bool = False
    frame_ms: float | None = None
    hop_ms: float | None = None
    coefficients: int | None = None
    order: int | None = None
    bands: int | None = None
    low_hz: float | None = None
    high_hz: float | None = None
    preemphasis: float | None = None
    lifter: float | None = None
    deltas: int | None = None

    def add_to(self, builder: Any) -> None:
        config = self._configure(
            native.plp_defaults(choose("style", self.style, _PLP_STYLES)), "style"
        )
        if self.order is None:
            config.order = max(config.coefficients - 1, 1)
        native.add_plp(builder, config)


@parameters
class LogMel(FrontEnd):
    """Mel band powers in dB, as librosa gives them with `center=False` and `top_db=None`.

    Args:
        fft_length: None for the first fast length that holds a frame.
        high_hz: None for half the rate.
        floor_db: quieter bands are raised to this.
    """

    _audio = True

    rate: float = 16000
    _: KW_ONLY
    frame_ms: float = 25
    hop_ms: float = 10
    fft_length: int | None = None
    bands: int = 40
    low_hz: float = 0
    high_hz: float | None = None
    floor_db: float = -100
    deltas: int = 0

    def add_to(self, builder: Any) -> None:
        native.add_log_mel(builder, self._configure(native.mel_defaults()))


@parameters
class MFCC(LogMel):
    """The first `coefficients` of the orthonormal cosine transform of `LogMel`."""

    _: KW_ONLY
    coefficients: int = 13

    def add_to(self, builder: Any) -> None:
        native.add_mfcc(builder, self._configure(native.mel_defaults()))


@parameters
class Pitch(FrontEnd):
    """YIN. A row has the pitch in Hz and its aperiodicity, which is below `threshold` if voiced."""

    _audio = True

    rate: float = 8000
    _: KW_ONLY
    frame_ms: float = 40
    hop_ms: float = 10
    low_hz: float = 60
    high_hz: float = 500
    threshold: float = 0.15

    def add_to(self, builder: Any) -> None:
        native.add_pitch(builder, self._configure(native.pitch_defaults()))


@parameters
class ZeroCrossings(FrontEnd):
    """Changes of sign for each sample of a frame."""

    _audio = True

    rate: float = 8000
    _: KW_ONLY
    frame_ms: float = 25
    hop_ms: float = 10

    def add_to(self, builder: Any) -> None:
        native.add_zero_crossings(
            builder, positive("frame_ms", self.frame_ms), positive("hop_ms", self.hop_ms)
        )


@parameters
class SilenceGate(FrontEnd):
    """Drops the quiet parts of a signal, so that silence yields no decision.

    Args:
        threshold_db: blocks whose RMS is below this, relative to full scale, are quiet.
        block_ms: the length of a block.
        hold_ms: how much is kept after the last loud block.
    """

    _audio = True
    _keeps_channels = True

    rate: float = 8000
    _: KW_ONLY
    threshold_db: float = -60
    block_ms: float = 10
    hold_ms: float = 50

    def add_to(self, builder: Any) -> None:
        native.add_silence_gate(builder, self._configure(native.silence_defaults()))


@parameters
class Loudest(FrontEnd):
    """Keeps the frames within `range_db` of a clip's loudest, and measures their level from it.

    After `PLP`, this makes silence around a sound, and its gain, make no difference.

    Args:
        column: where the frames have the natural log of their energy.
    """

    range_db: float = 30
    _: KW_ONLY
    column: int = 0

    def add_to(self, builder: Any) -> None:
        natural = positive("range_db", self.range_db) * math.log(10) / 10
        native.add_loudest(builder, whole("column", self.column), natural)

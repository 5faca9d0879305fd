"""Front ends for sound. They take samples in [-1, 1], or int16 PCM."""

from typing import Any

from msense import _native as native
from msense.frontends.base import FrontEnd


class PLP(FrontEnd):
    """Perceptual linear prediction by Kaldi's conventions: one row for each whole frame.

    Args:
        rate: samples a second.
        frame_ms, hop_ms: the length of a frame, and the time from one to the next.
        coefficients: cepstra to keep; the first is the log energy.
        order: of the predictor; None for one less than `coefficients`.
        bands: mel bands, from `low_hz` to `high_hz` (None for half the rate).
        deltas: 1 appends deltas, and 2 their deltas too.
    """

    _audio = True

    def __init__(
        self,
        rate: float = 8000,
        *,
        frame_ms: float = 30,
        hop_ms: float = 10,
        coefficients: int = 16,
        order: int | None = None,
        bands: int = 23,
        low_hz: float = 20,
        high_hz: float | None = None,
        preemphasis: float = 0.97,
        lifter: float = 22,
        deltas: int = 1,
    ) -> None:
        self.rate = rate
        self.frame_ms = frame_ms
        self.hop_ms = hop_ms
        self.coefficients = coefficients
        self.order = order
        self.bands = bands
        self.low_hz = low_hz
        self.high_hz = high_hz
        self.preemphasis = preemphasis
        self.lifter = lifter
        self.deltas = deltas

    def add_to(self, builder: Any) -> None:
        config = self._configure(native.plp_defaults())
        if self.order is None:
            config.order = max(config.coefficients - 1, 1)
        native.add_plp(builder, config)


class SilenceGate(FrontEnd):
    """Drops the quiet parts of a signal, so that silence yields no decision.

    Args:
        threshold_db: blocks whose RMS is below this, relative to full scale, are quiet.
        block_ms: the length of a block.
        hold_ms: how much is kept after the last loud block.
    """

    _audio = True
    _keeps_channels = True

    def __init__(
        self,
        rate: float = 8000,
        *,
        threshold_db: float = -60,
        block_ms: float = 10,
        hold_ms: float = 50,
    ) -> None:
        self.rate = rate
        self.threshold_db = threshold_db
        self.block_ms = block_ms
        self.hold_ms = hold_ms

    def add_to(self, builder: Any) -> None:
        native.add_silence_gate(builder, self._configure(native.silence_defaults()))

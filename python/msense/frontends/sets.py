"""The front ends that several recipes have."""

import msense
from msense.frontends import FrontEnd


def without_padding(rate: float) -> FrontEnd:
    """Drops digital silence."""
    return msense.SilenceGate(rate, threshold_db=-140, block_ms=max(1, 2000 / rate), hold_ms=0)


def robust_summary() -> FrontEnd:
    """Of PLP frames without deltas: the summary of the loud ones, and how all of them vary."""
    loud = [msense.Loudest(20), msense.Deltas(), msense.Summary()]
    texture = msense.Statistics(["mean", "std", "skewness", "mean_step"], lags=[1, 4, 16])
    return msense.Join([loud, [msense.Loudest(100), texture]])


def eeg_reference(channels: int) -> list[FrontEnd]:
    """Against the mean of two channels, each is just the other upside down."""
    return [msense.Reference()] if channels > 2 else []


def eeg_features(rate: float, channels: int) -> FrontEnd:
    features = [msense.BandPower(rate, log=True), msense.Hjorth()]
    return msense.Join(features + [msense.Correlation()] * (channels > 1))

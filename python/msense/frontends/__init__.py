"""Front ends: callable on one signal, scikit-learn transformers on many, and streams."""

from msense.frontends.audio import MFCC, PLP, LogMel, Loudest, Pitch, SilenceGate, ZeroCrossings
from msense.frontends.base import FrontEnd
from msense.frontends.filters import FIR, Butterworth, Notch, Reference
from msense.frontends.general import Context, Deltas, Join, Normalize, Resample, Stack, Windows
from msense.frontends.spectra import (
    STFT,
    BandPower,
    SliceSpectra,
    SpectralShape,
    Spectrogram,
    Welch,
    window,
)
from msense.frontends.statistics import Correlation, Hjorth, Motion, Statistics, Summary

__all__ = [
    "FIR",
    "MFCC",
    "PLP",
    "STFT",
    "BandPower",
    "Butterworth",
    "Context",
    "Correlation",
    "Deltas",
    "FrontEnd",
    "Hjorth",
    "Join",
    "LogMel",
    "Loudest",
    "Motion",
    "Normalize",
    "Notch",
    "Pitch",
    "Reference",
    "Resample",
    "SilenceGate",
    "SliceSpectra",
    "SpectralShape",
    "Spectrogram",
    "Stack",
    "Statistics",
    "Summary",
    "Welch",
    "Windows",
    "ZeroCrossings",
    "window",
]

"""Train a sensing model in a notebook; run the same bytes on a CPU, a DSP or a microcontroller."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from msense._native import VERSION as __version__
from msense.fft import irfft, rfft
from msense.model import Model, load
from msense.runtime import simd_levels, use_simd, use_threads
from msense.stream import Decision

if TYPE_CHECKING:
    from msense import applications, compress, layers, open_world, plot, presets
    from msense.classifiers import (
        DNNClassifier,
        ForestClassifier,
        GMMClassifier,
        SVMClassifier,
        TreeClassifier,
    )
    from msense.conversion import convert
    from msense.data import Dataset, Signal, load_dataset, read_signal
    from msense.frontends import (
        FIR,
        MFCC,
        PLP,
        STFT,
        BandPower,
        Butterworth,
        Context,
        Correlation,
        Deltas,
        Hjorth,
        Join,
        LogMel,
        Loudest,
        Motion,
        Normalize,
        Notch,
        Pitch,
        Reference,
        Resample,
        SilenceGate,
        SliceSpectra,
        SpectralShape,
        Spectrogram,
        Stack,
        Statistics,
        Summary,
        Welch,
        Windows,
        ZeroCrossings,
        window,
    )
    from msense.networks import NetworkClassifier, NetworkRegressor, fine_tune
    from msense.offloading import cut, share, share_classes, split
    from msense.open_world import OpenWorldClassifier
    from msense.pipelines import Augmented, SelectFeatures
    from msense.planning import App, fit_rates, plan
    from msense.study import Blend, Report, compare

__all__ = [
    "FIR",
    "MFCC",
    "PLP",
    "STFT",
    "App",
    "Augmented",
    "BandPower",
    "Blend",
    "Butterworth",
    "Context",
    "Correlation",
    "DNNClassifier",
    "Dataset",
    "Decision",
    "Deltas",
    "ForestClassifier",
    "GMMClassifier",
    "Hjorth",
    "Join",
    "LogMel",
    "Loudest",
    "Model",
    "Motion",
    "NetworkClassifier",
    "NetworkRegressor",
    "Normalize",
    "Notch",
    "OpenWorldClassifier",
    "Pitch",
    "Reference",
    "Report",
    "Resample",
    "SVMClassifier",
    "SelectFeatures",
    "Signal",
    "SilenceGate",
    "SliceSpectra",
    "SpectralShape",
    "Spectrogram",
    "Stack",
    "Statistics",
    "Summary",
    "TreeClassifier",
    "Welch",
    "Windows",
    "ZeroCrossings",
    "__version__",
    "applications",
    "compare",
    "compress",
    "convert",
    "cut",
    "fine_tune",
    "fit_rates",
    "irfft",
    "layers",
    "load",
    "load_dataset",
    "open_world",
    "plan",
    "plot",
    "presets",
    "read_signal",
    "rfft",
    "share",
    "share_classes",
    "simd_levels",
    "split",
    "use_simd",
    "use_threads",
    "window",
]

# These take up to a second to import, which running a saved model should not pay. Lightest first.
_DEFERRED = (
    "data",
    "offloading",
    "planning",
    "frontends",
    "classifiers",
    "pipelines",
    "conversion",
    "networks",
    "open_world",
    "study",
)


def __getattr__(name: str) -> Any:
    if not name.startswith("_") and name.isidentifier() and find_spec(f"msense.{name}"):
        return import_module(f"msense.{name}")
    for submodule in _DEFERRED if name in __all__ else ():
        module = import_module(f"msense.{submodule}")
        if hasattr(module, name):
            globals()[name] = getattr(module, name)
            return globals()[name]
    raise AttributeError(f"module 'msense' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)

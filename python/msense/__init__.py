"""Train a sensing model in a notebook; run the same bytes on a CPU, a DSP or a microcontroller."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from msense._native import VERSION as __version__
from msense.fft import irfft, rfft
from msense.model import Model, load
from msense.runtime import simd_levels, use_simd

if TYPE_CHECKING:
    from msense.classifiers import (
        DNNClassifier,
        ForestClassifier,
        GMMClassifier,
        SVMClassifier,
        TreeClassifier,
    )
    from msense.conversion import convert
    from msense.data import Dataset, Signal, load_dataset, read_signal
    from msense.frontends import PLP, Resample, SilenceGate, Summary
    from msense.study import Report, compare

__all__ = [
    "PLP",
    "DNNClassifier",
    "Dataset",
    "ForestClassifier",
    "GMMClassifier",
    "Model",
    "Report",
    "Resample",
    "SVMClassifier",
    "Signal",
    "SilenceGate",
    "Summary",
    "TreeClassifier",
    "__version__",
    "compare",
    "convert",
    "irfft",
    "load",
    "load_dataset",
    "read_signal",
    "rfft",
    "simd_levels",
    "use_simd",
]

# These take up to a second to import, which running a saved model should not pay. Lightest first.
_DEFERRED = ("data", "frontends", "classifiers", "conversion", "study")


def __getattr__(name: str) -> Any:
    for submodule in _DEFERRED if name in __all__ else ():
        module = import_module(f"msense.{submodule}")
        if hasattr(module, name):
            globals()[name] = getattr(module, name)
            return globals()[name]
    raise AttributeError(f"module 'msense' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)

"""Front ends: callable on one signal, scikit-learn transformers on many, and streams."""

from msense.frontends.audio import PLP, SilenceGate
from msense.frontends.base import FrontEnd
from msense.frontends.general import Resample, Summary

__all__ = ["PLP", "FrontEnd", "Resample", "SilenceGate", "Summary"]

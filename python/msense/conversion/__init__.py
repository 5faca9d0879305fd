"""Turning fitted estimators into models."""

from msense.conversion.errors import UnsupportedError
from msense.conversion.pipeline import convert, steps_of

__all__ = ["UnsupportedError", "convert", "steps_of"]

"""Turning fitted estimators into models."""

from msense.conversion.errors import UnsupportedError
from msense.conversion.pipeline import convert

__all__ = ["UnsupportedError", "convert"]

"""Comparing models: accuracy with people kept apart, and cost on each target."""

from msense.study.blend import Blend
from msense.study.comparison import compare
from msense.study.report import Report

__all__ = ["Blend", "Report", "compare"]

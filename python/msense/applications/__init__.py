"""Whole sensing applications. Each is a model, which streams, saves, exports and offloads."""

from msense.applications.counting import conversation
from msense.applications.identity import enrol
from msense.applications.keywords import keyword_spotter
from msense.applications.listening import listener
from msense.applications.spotting_errors import spotting_errors

__all__ = ["conversation", "enrol", "keyword_spotter", "listener", "spotting_errors"]

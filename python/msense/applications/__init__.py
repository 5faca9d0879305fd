"""Whole sensing applications. Each is a model, which streams, saves, exports and offloads."""

from msense.applications.artefacts import ArtefactDetector, ArtefactFeatures, simulate_artefact
from msense.applications.contexts import ContextClassifier
from msense.applications.counting import conversation
from msense.applications.designs import Design
from msense.applications.identity import enrol
from msense.applications.keywords import keyword_spotter
from msense.applications.listening import listener
from msense.applications.omad import OMADClassifier
from msense.applications.routing import route
from msense.applications.spotting_errors import spotting_errors

__all__ = [
    "ArtefactDetector",
    "ArtefactFeatures",
    "ContextClassifier",
    "Design",
    "OMADClassifier",
    "conversation",
    "enrol",
    "keyword_spotter",
    "listener",
    "route",
    "simulate_artefact",
    "spotting_errors",
]

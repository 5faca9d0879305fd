"""Complete sensing applications, each of which gives one model."""

from msense.applications.artefacts import ArtefactDetector, ArtefactFeatures, simulate_artefact
from msense.applications.contexts import ContextClassifier
from msense.applications.designs import Design
from msense.applications.omad import OMADClassifier
from msense.applications.routing import route

__all__ = [
    "ArtefactDetector",
    "ArtefactFeatures",
    "ContextClassifier",
    "Design",
    "OMADClassifier",
    "route",
    "simulate_artefact",
]

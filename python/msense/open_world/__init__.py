"""Noticing unknown classes, learning them on the device, and letting the sensor sleep."""

from msense.open_world.clusters import finch, herd
from msense.open_world.embedding import hidden_layer
from msense.open_world.estimator import OpenWorldClassifier
from msense.open_world.learner import Learner
from msense.open_world.metrics import bcubed, open_world_metric
from msense.open_world.scheduling import compare_periods, replay, sensor_period
from msense.open_world.tails import fit_weibull, rejection_threshold

__all__ = [
    "Learner",
    "OpenWorldClassifier",
    "bcubed",
    "compare_periods",
    "finch",
    "fit_weibull",
    "herd",
    "hidden_layer",
    "open_world_metric",
    "rejection_threshold",
    "replay",
    "sensor_period",
]

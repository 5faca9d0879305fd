"""Networks described as lists of layers, and trained by the C library."""

from msense.networks.estimators import NetworkClassifier, NetworkRegressor
from msense.networks.fine_tuning import fine_tune

__all__ = ["NetworkClassifier", "NetworkRegressor", "fine_tune"]

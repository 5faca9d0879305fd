"""Steps for scikit-learn's pipelines that are neither front ends nor classifiers."""

from msense.pipelines.augmentation import Augmented
from msense.pipelines.selection import SelectFeatures

__all__ = ["Augmented", "SelectFeatures"]

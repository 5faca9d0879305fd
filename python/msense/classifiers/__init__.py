"""scikit-learn classifiers that are trained and run by the C library."""

from msense.classifiers.base import Classifier
from msense.classifiers.dnn import DNNClassifier
from msense.classifiers.gmm import GMMClassifier
from msense.classifiers.svm import SVMClassifier
from msense.classifiers.trees import ForestClassifier, TreeClassifier

__all__ = [
    "Classifier",
    "DNNClassifier",
    "ForestClassifier",
    "GMMClassifier",
    "SVMClassifier",
    "TreeClassifier",
]

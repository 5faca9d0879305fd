"""The pipelines that are compared and trained by default."""

from collections.abc import Sequence

from sklearn.pipeline import Pipeline, make_pipeline

from msense.classifiers import (
    DNNClassifier,
    ForestClassifier,
    GMMClassifier,
    SVMClassifier,
    TreeClassifier,
)
from msense.frontends import PLP, Summary
from msense.settings import choose

CLASSIFIERS = {
    "dnn": DNNClassifier,
    "gmm": GMMClassifier,
    "svm": SVMClassifier,
    "tree": TreeClassifier,
    "forest": ForestClassifier,
}
DEFAULT_MODELS = ("dnn", "gmm", "svm", "tree")


def pipelines(names: Sequence[str], rate: float | None, seed: int = 0) -> dict[str, Pipeline]:
    """A mixture scores the PLP frames, and the other classifiers take their summary."""

    def pipeline(name: str) -> Pipeline:
        classifier = choose("model", name, CLASSIFIERS)(random_state=seed)
        front = [] if rate is None else [PLP(rate)] if name == "gmm" else [PLP(rate), Summary()]
        return make_pipeline(*front, classifier)

    return {name: pipeline(name) for name in names}

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from msense import _native as native
from msense.arrays import Ends, Floats, as_clips, width_of
from msense.classifiers.base import Classifier, ClassWeight
from msense.classifiers.checks import holds_clips
from msense.model import ClipError
from msense.settings import RandomState, choose, configure, parameters, seed_from, zero_for_none

_METHODS = {"auto": native.GMM_AUTO, "alone": native.GMM_ALONE, "adapted": native.GMM_ADAPTED}


@parameters
class GMMClassifier(Classifier):
    """A diagonal Gaussian mixture for each class.

    An example is one row or, straight after a front end, a clip of frames whose log-likelihoods
    are summed.

    Args:
        components: in each mixture; None for as many as the data supports, up to 128.
        method: "alone" fits each class by itself. "adapted" fits one background mixture to all
            rows, then moves its means and weights towards each class (MAP adaptation with that
            `relevance`). "auto" adapts unless every class has a row for each parameter.
        evidence: a clip counts as this many frames of its mean log-likelihood; None for as many
            as it has. About 10 gives probabilities that are not all close to 0 or 1.
        iterations: of EM, at most. It stops when the mean log-likelihood gains less than
            `tolerance`.
        added_variance: added to every variance, after any standardising.
    """

    components: int | None = None
    _: KW_ONLY
    method: str = "auto"
    relevance: float = 4
    evidence: float | None = None
    iterations: int = 50
    tolerance: float = 0.01
    added_variance: float = 0.03
    standardize: bool = True
    class_weight: ClassWeight = None
    random_state: RandomState = 0
    n_jobs: int | None = None

    def _rows(self, X: Any) -> tuple[Floats, Ends | None]:
        if not holds_clips(X):
            return super()._rows(X)
        clips = as_clips(X)
        self.n_features_in_ = width_of(clips[0])
        for index, clip in enumerate(clips):
            if len(clip) == 0:
                raise ClipError(index, "is too short or silent: it has no frames")
            if clip.shape[1:] != clips[0].shape[1:]:
                raise ClipError(index, f"has the shape {clip.shape}, unlike {clips[0].shape}")
        return np.concatenate(clips), np.cumsum([len(clip) for clip in clips])

    def _scores(self, X: Any) -> Floats:
        if "model_" not in vars(self) or self.model_.takes_rows:
            return super()._scores(X)
        return self._run(X)

    def _train(self, builder: Any, examples: Any, context: Any) -> None:
        config = configure(
            native.gmm_defaults(),
            components=zero_for_none("components", self.components),
            method=choose("method", self.method, _METHODS),
            relevance=self.relevance,
            evidence=zero_for_none("evidence", self.evidence),
            iterations=self.iterations,
            tolerance=self.tolerance,
            added_variance=self.added_variance,
            standardize=self.standardize,
            seed=seed_from(self.random_state),
        )
        native.train_gmm(builder, examples, config, context)

"""Training on varied copies of the clips too."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from msense import _native as native
from msense.arrays import Floats, as_clips, pack
from msense.frontends import FrontEnd
from msense.pipelines.steps import steps_of
from msense.settings import configure, parameters, whole


def augment_config(
    snr_db: tuple[float, float] | None = None,
    gain_db: float = 0,
    shift: float = 0,
    rotation: float = 0,
    skew: float = 0,
    stretch: float = 0,
) -> Any:
    least, most = (0, 0) if snr_db is None else snr_db
    changes = {
        "shift": shift,
        "rotation": rotation,
        "skew": skew,
        "stretch": stretch,
        "gain_db": gain_db,
        "noise": snr_db is not None,
    }
    return configure(native.augment_config(), **changes, least_snr_db=least, most_snr_db=most)


@parameters
class Augmented(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Fits a pipeline on the clips and on `copies` changed copies of each. Predicting is unchanged.

    Args:
        snr_db: the (least, most) ratio to added white noise, or None for no noise.
        gain_db: the most by which a copy is louder or quieter.
        shift: the most by which it moves in time, as a share of its length.
        rotation: the most degrees by which all its sensors of three axes are turned.
        skew: the most by which each of them is then turned on its own.
        stretch: the largest share by which it is played faster or slower.
    """

    estimator: Any
    _: KW_ONLY
    copies: int = 1
    snr_db: tuple[float, float] | None = None
    gain_db: float = 0
    shift: float = 0
    rotation: float = 0
    skew: float = 0
    stretch: float = 0
    random_state: int = 0

    def vary(self, X: Any, copy: int = 0) -> list[Floats]:
        """One changed copy of each clip. It depends on that clip and on `copy` alone."""
        config = augment_config(
            self.snr_db, self.gain_db, self.shift, self.rotation, self.skew, self.stretch
        )
        seed = whole("random_state", self.random_state) << 32 | copy
        clips = self._clips(X)
        varied = [np.empty(clip.shape, np.float32) for clip in clips]
        for clip, out in zip(clips, varied, strict=True):
            native.augment(config, clip, seed, out)
        return varied

    def _clips(self, X: Any) -> list[Floats]:
        first = next(steps_of(self.estimator))
        return list(first._clips(X) if isinstance(first, FrontEnd) else as_clips(X))

    def fit(self, X: Any, y: Any) -> Self:
        clips = self._clips(X)
        copies = range(whole("copies", self.copies))
        varied = [clip for copy in copies for clip in self.vary(clips, copy)]
        labels = np.concatenate([y] * (1 + len(copies)))
        self.estimator_ = clone(self.estimator).fit(pack(clips + varied), labels)
        self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return self.estimator_.predict(X)  # type: ignore[no-any-return]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)  # type: ignore[no-any-return]

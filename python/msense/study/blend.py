"""Several pipelines as one classifier."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from msense import _native as native
from msense.arrays import width_of
from msense.building.wiring import INPUT, Wiring
from msense.classifiers.whole_model import WholeModelClassifier
from msense.conversion import convert
from msense.data import Dataset
from msense.frontends import FrontEnd
from msense.model import Model
from msense.settings import parameters
from msense.study.fitting import Prepared, Preparer
from msense.study.folds import split

_INNER_FOLDS = 3
_ENOUGH_HELD_OUT = 500  # examples; further inner folds would hardly move a few weights
_LEAST_PROBABILITY = 1e-3  # so that no member has a veto
_PULL = 10  # towards equal weights, against the summed loss
_LEAST_SHARE = 0.05  # of the weight, for a member to be worth its cost
_GOOD_ENOUGH = 0.9


def _weigh(scores: NDArray[np.float64], truth: NDArray[np.intp]) -> NDArray[np.float64]:
    """The weights under which log-probabilities, members x examples x classes, fit best."""
    equal = np.full(len(scores), 1 / len(scores))
    is_true = np.eye(scores.shape[2], dtype=bool)[truth]

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        blended = log_softmax(np.tensordot(weights, scores, 1), axis=1)
        slope = np.tensordot(scores, np.exp(blended) - is_true, 2)
        apart = weights - equal
        return _PULL * apart @ apart - blended[is_true].sum(), slope + 2 * _PULL * apart

    return np.asarray(minimize(loss, equal, jac=True, bounds=[(1e-6, None)] * len(equal)).x)


class _Trial:
    """Inner folds of the training data."""

    def __init__(self, data: Dataset) -> None:
        folds = split(data, _INNER_FOLDS, seed=0)
        self._y = data.y
        self._classes, numbers = np.unique(data.y, return_inverse=True)
        self._splits: list[tuple[NDArray[np.intp], NDArray[np.intp]]] = []
        for inside in (folds.test_fold == fold for fold in range(folds.count)):
            if sum(len(test) for _, test in self._splits) < _ENOUGH_HELD_OUT:
                learnable = inside & np.isin(data.y, data.y[~inside])
                self._splits.append((np.flatnonzero(~inside), np.flatnonzero(learnable)))
        self._splits = [(train, test) for train, test in self._splits if len(test)]
        self.truth = numbers[np.concatenate([test for _, test in self._splits])]

    def scores(self, member: Prepared) -> NDArray[np.float64]:
        parts = []
        for train, test in self._splits:
            fitted = member.fit(self._y, train)
            part = np.zeros((len(test), len(self._classes)))
            part[:, np.isin(self._classes, fitted.classes_)] = fitted.predict_proba(member.X[test])
            parts.append(part)
        return np.log(np.maximum(np.concatenate(parts), _LEAST_PROBABILITY))


@parameters
class Blend(WholeModelClassifier):
    """Adds up the weighted log-probabilities of several pipelines, in one model.

    The weights are learnt in inner folds that keep the groups apart; with too few groups for that,
    they are equal. Members that get next to none are dropped, and `weights_` names the rest.

    Args:
        members: by name. Each must convert to a model, and give probabilities.
        reserves: costly members, which are tried only if the others get under 90% right there.
    """

    members: Mapping[str, Any]
    _: KW_ONLY
    reserves: Mapping[str, Any] | None = None
    takes_views: ClassVar[bool] = True  # clips may come as an array of objects

    @property
    def _everyone(self) -> dict[str, Any]:
        return {**self.members, **(self.reserves or {})}

    @property
    def most_copies(self) -> int:
        """Of its examples, that any member adds by augmentation."""
        return max((getattr(member, "copies", 0) for member in self._everyone.values()), default=0)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        everyone = self._everyone
        if not self.members or len(everyone) < len(self.members) + len(self.reserves or {}):
            raise ValueError("members must name at least one pipeline, and reserves other ones")
        for name, member in everyone.items():
            if not hasattr(member, "predict_proba"):
                raise ValueError(f"members: {name} gives no probabilities")
        data = Dataset(X, y, groups)
        preparer = Preparer(data)
        self.weights_ = self._weights(data, preparer, everyone)
        fitted = {}
        for name in reversed(self.weights_):  # reserves first, while their features are at hand
            member = preparer.prepare(everyone[name])
            fitted[name] = member.front, convert(member.fit(data.y, np.arange(len(data))))
            if name not in self.members:
                preparer.features.forget()
        self.model_ = self._wire(data, dict(reversed(fitted.items())))
        return self

    def _weights(
        self, data: Dataset, preparer: Preparer, everyone: Mapping[str, Any]
    ) -> dict[str, float]:
        try:
            trial = _Trial(data)
        except ValueError:  # too few groups or examples to hold any out
            return dict.fromkeys(self.members, 1 / len(self.members))
        scores: dict[str, NDArray[np.float64]] = {}
        for names in filter(None, (self.members, self.reserves)):
            preparer.features.forget()  # so that the reserves' do not come on top of the others'
            scores |= {name: trial.scores(preparer.prepare(everyone[name])) for name in names}
            stacked = np.stack(list(scores.values()))
            weights = _weigh(stacked, trial.truth)
            if np.mean(np.tensordot(weights, stacked, 1).argmax(1) == trial.truth) >= _GOOD_ENOUGH:
                break
        least = min(_LEAST_SHARE * weights.sum(), weights.max())
        return {name: float(w) for name, w in zip(scores, weights, strict=True) if w >= least}

    def _wire(self, data: Dataset, members: Mapping[str, tuple[list[FrontEnd], Model]]) -> Model:
        fronts = [step for front, _ in members.values() for step in front]
        rate = next(filter(None, (step.input_rate for step in fronts)), 0)
        has_rows = not fronts and data.X.ndim == 2
        wiring = Wiring(data.X.shape[1] if has_rows else width_of(data.X[0]), rate)
        total = None
        for name, (front, learner) in members.items():
            given = wiring.through(INPUT, *front, learner)
            term = wiring.add(given, native.add_log, _LEAST_PROBABILITY, self.weights_[name])
            if total is not None:
                term = wiring.add(term, native.add_combine, total, native.ADD, native.IDENTITY)
            total = term
        assert total is not None
        wiring.deliver("label", wiring.add(total, native.add_softmax), np.unique(data.y))
        return wiring.finish(takes_rows=has_rows)

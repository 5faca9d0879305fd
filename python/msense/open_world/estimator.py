"""The scikit-learn face of open-world sensing."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from msense.arrays import Floats
from msense.classifiers.checks import checked_rows, numbered_classes
from msense.files import PathLike
from msense.model import Model
from msense.open_world import naming, storage
from msense.open_world.calibration import contrast_for, contrasts, held_out
from msense.open_world.learner import Learner
from msense.open_world.retraining import Retraining
from msense.open_world.settings import OpenWorldSettings
from msense.open_world.tails import rejection_threshold
from msense.open_world.wearers import wearers_of
from msense.settings import parameters


@parameters
class OpenWorldClassifier(OpenWorldSettings, ClassifierMixin, BaseEstimator):
    """Answers `unknown_` for rows unlike its classes, and can go on to learn new ones.

    After `fit`, `embedding_` is the model that scales rows, `learner_` what judges them, and
    `model_` a snapshot of both. `OpenWorldSettings` describes the settings.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` says whose each row is, so that the threshold is set on people held out in turn.
        Without it, runs of neighbouring rows are held out: keep each person's rows together."""
        before = dict(vars(self))
        try:
            return self._fit(X, y, groups)
        except BaseException:  # what a device has learnt must outlive a call that fails
            self.__dict__ = before
            raise

    def _fit(self, X: Any, y: Any, groups: Any) -> Self:
        rows, y = validate_data(self, X, y, dtype=np.float32, order="C")
        classes, numbers = numbered_classes(y)
        rate, _ = self._rates()

        scores, seen = [], []
        folds = held_out(numbers, groups)
        wearers = wearers_of(groups, len(rows))
        for taught, held in folds:
            scaler, learner = self._trained(rows[taught], y[taught], classes, self.contrast)
            embedded = scaler.run(rows[held])
            scores.append(learner.novelty(embedded))
            if self.contrast is None and isinstance(learner, Learner):
                seen += list(contrasts(learner, embedded, numbers[held], wearers[held]))
        contrast = contrast_for(seen, rate) if self.contrast is None else self.contrast
        self.embedding_, self.learner_ = self._trained(rows, y, classes, contrast)
        return self._calibrated(np.concatenate(scores))

    def calibrate(self, X: Any) -> Self:
        """Sets the thresholds anew, from rows of known classes by people whom nothing was fitted
        on. It is needed where the embedding is itself trained, as a network's hidden layer is."""
        return self._calibrated(self._learning.novelty(self._embed(X)))

    def _calibrated(self, scores: Floats) -> Self:
        self.learner_.set_thresholds(*(rejection_threshold(scores, r) for r in self._rates()))
        return self

    @property
    def _learning(self) -> Learner | Retraining:
        if "learner_" not in vars(self):  # scikit-learn's own test takes longer than a row does
            check_is_fitted(self, "learner_")
        return self.learner_

    @property
    def model_(self) -> Model:
        return self._learning.snapshot(self.embedding_)

    @property
    def classes_(self) -> NDArray[Any]:
        """Those of `fit` in order, and then the later ones as they came."""
        return self._learning.labels[:-1].copy()

    @property
    def unknown_(self) -> Any:
        return self._learning.labels[-1].item()

    @property
    def threshold_(self) -> float:
        return self._learning.threshold

    def _rows(self, X: Any) -> Any:
        return checked_rows(self, X, "learner_")

    def _embed(self, X: Any) -> Floats:
        rows = self._rows(X)
        return self.embedding_.run(rows)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row, or `unknown_`. It changes nothing."""
        return self.model_.predict(self._rows(X))

    def unknown_score(self, X: Any) -> Floats:
        """Rises with novelty. A row is unknown where it exceeds `threshold_`."""
        return self.model_.run(self._rows(X), "unknown_score")[:, 0]

    def observe(self, X: Any, groups: Any = None) -> NDArray[Any]:
        """As `predict`, and queues the rows. They are taken for one wearer's, unless `groups` says
        whose each is, or is "mixed" for several people who cannot be told apart."""
        rows = self._embed(X)
        numbers = self._learning.observe(rows, wearers_of(groups, len(rows)))
        return self._learning.labels[numbers]

    def discover(self, *, learn: bool = True) -> NDArray[Any]:
        """Clusters the queue, and returns the labels of the classes that it found.

        With `learn=False`, the EVM leaves learning them to `learner_.learn_within`.
        """
        if learn:
            self._learning.learn()
        found = self._learning.discover()
        if learn:
            self._learning.learn()
        return self.classes_[-found:] if found else self.classes_[:0]

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, groups: Any = None) -> Self:
        """Learns labelled rows of new or known classes. Without `y`, observes rows with their
        `groups` and discovers classes among them, as often as the queue fills. The scaling and the
        thresholds stay as `fit` or the first call set them. `classes` is not needed."""
        if "learner_" not in vars(self):
            return self.fit(X, y, groups)
        if y is not None:
            rows, y = validate_data(self, X, y, dtype=np.float32, order="C", reset=False)
            check_classification_targets(y)
            taught, numbers = np.unique(y, return_inverse=True)
            names = naming.names_of(taught, self.learner_.label_type)
            self.learner_.teach(self.embedding_.run(rows), numbers, names)
            return self
        rows = self._embed(X)
        wearers = wearers_of(groups, len(rows))
        least = max(1, self.queue // 8)  # so that leftovers are not clustered again for each row
        while len(rows) > 0:
            count = max(self.learner_.room, least)
            self.learner_.observe(rows[:count], wearers[:count])
            rows, wearers = rows[count:], wearers[count:]
            if len(rows) == 0 or self.learner_.room < least:
                self.discover()
        return self

    def _name(self, label: Any) -> str:
        return naming.names_of([label], self._learning.label_type)[0]

    def _number(self, label: Any) -> int:
        if self._name(label) not in self.learner_.names[:-1]:
            raise ValueError(f"there is no class {label!r}")
        return self.learner_.names.index(self._name(label))

    def rename(self, label: Any, name: Any) -> Self:
        self._learning.rename(self._number(label), self._name(name))
        return self

    def merge(self, label: Any, into: Any) -> Self:
        """Makes one class part of another."""
        self._learning.merge(self._number(label), self._number(into))
        return self

    def forget(self, label: Any) -> Self:
        self._learning.forget(self._number(label))
        return self

    def save(self, path: PathLike) -> None:
        """Writes all of an EVM's state atomically, its queue and half-done learning too."""
        if not isinstance(learner := self._learning, Learner):
            raise ValueError('only method="evm" has a state to save; msense.convert gives a model')
        settings = {
            "parameters": self.get_params(deep=False) | {"network": None},
            "features": vars(self).get("feature_names_in_"),
        }
        storage.write(path, settings, self.embedding_, learner)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Resumes from a file of `save`, which is checked in full and never executed."""
        try:
            settings, scaler, learner = storage.read(path)
            loaded = cls(**settings["parameters"])
            if settings["features"] is not None:
                loaded.feature_names_in_ = np.array(settings["features"], object)
            loaded.embedding_, loaded.learner_ = scaler, learner
            loaded.n_features_in_ = scaler.width
            learner.snapshot(scaler)  # which fails unless the two fit together
        except (ValueError, TypeError, KeyError) as error:
            raise ValueError(f"{path}: {error}") from None
        return loaded

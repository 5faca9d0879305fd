"""Classifying EEG as OMAD does (Dey and Roy, 2020). It is a research tool, not a diagnostic one."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import column_or_1d

import msense
from msense import _native as native
from msense import compress, presets
from msense.applications.artefacts import ARTEFACT, CLEAN, ArtefactDetector
from msense.applications.routing import add_experts
from msense.arrays import as_clips, pack, width_of
from msense.building.parts import classifier_of, front_end_of, has
from msense.building.wiring import INPUT, Wiring
from msense.classifiers.whole_model import WholeModelClassifier
from msense.frontends.sets import eeg_features, eeg_reference
from msense.model import Model
from msense.open_world.naming import default_unknown
from msense.settings import RandomState, choose, parameters, positive, seed_from

_TRAINING = {"epochs": 150, "batch_size": 64, "learning_rate": 1e-3}

# With the paper's settings.
CLASSIFIERS = {
    "forest": msense.ForestClassifier(50, max_depth=5),
    "svm": msense.SVMClassifier(1),
    "mlp": msense.NetworkClassifier(presets.omad_mlp()).set_params(**_TRAINING),
    "cnn": msense.NetworkClassifier(presets.omad_cnn()).set_params(**_TRAINING),
}

PRUNING: dict[str, Any] = {"epochs": 50, "learning_rate": 1e-3, "interval": 10}


@parameters
class OMADClassifier(WholeModelClassifier):
    """A notch, artefact removal, features, their selection and a pruned classifier, as one model.

    Examples are windows of EEG of a second or more, samples x channels. One with an artefact is
    left out of training; in use it gets `artefact_label`, and the classifier does not run on it.
    The model's output "artefact" has the detector's probabilities.

    After `fit`, `kept_` marks the windows that were learned from, `detector_` is the detector, and
    `classifier_` is the model without it.

    Args:
        classifier: "forest", "svm", "mlp", "cnn", or a classifier of rows of features. The CNN
            reads the samples themselves, so it has no features to select.
        mains: the frequencies of hum to remove, where they lie below half the rate.
        detector: True for an `ArtefactDetector` with its defaults, one of your own, or False.
        artefact_label: by default "artefact" among text, and -1 among numbers.
        select: keep only the features that `SelectFeatures` chooses.
        sparsity: the share to prune of a network's weights, a forest's nodes or an SVM's vectors.
    """

    rate: float
    classifier: Any = "mlp"
    _: KW_ONLY
    mains: Sequence[float] = (50, 60)
    detector: Any = True
    artefact_label: Any = None
    select: bool = True
    sparsity: float = 0.5
    random_state: RandomState = 0

    def fit(self, X: Any, y: Any) -> Self:
        clips, y = as_clips(X, rate=positive("rate", self.rate)), column_or_1d(y)
        if len(clips) != len(y) or len(y) == 0:
            raise ValueError(f"X has {len(clips)} windows, and y has {len(y)} labels")
        channels, seed = width_of(clips[0]), seed_from(self.random_state)
        notches = self._notches(channels)
        clips = notches.run(clips)

        self.kept_ = np.ones(len(y), bool)
        self.detector_ = detector = None
        if self.detector:
            default = ArtefactDetector(self.rate, random_state=seed)
            self.detector_ = clone(default if self.detector is True else self.detector)
            if self.detector_.rate != self.rate:
                raise ValueError(f"the detector is for {self.detector_.rate:g} Hz, not this rate")
            detector = self.detector_.fit(clips, y).for_channels(channels)
            self.kept_ = detector.predict(clips) == CLEAN
            if lost := np.setdiff1d(y, y[self.kept_]).tolist():
                raise ValueError(f"every window of the class {lost[0]!r} has an artefact")
        clips, y = pack(list(clips[self.kept_])), y[self.kept_]

        trained = msense.convert(self._pipeline(channels, seed).fit(clips, y))
        if self.sparsity:
            training: dict[str, Any] = {}
            if has(trained, "dense"):  # only a network is retrained
                training = PRUNING | {"random_state": seed}
            trained = compress.prune(trained, clips, y, sparsity=self.sparsity, **training)
        self.classifier_ = msense.convert([notches, trained])
        self.model_ = self._assemble(notches, detector, trained) if detector else self.classifier_
        return self

    def _notches(self, channels: int) -> Model:
        wiring, signal = Wiring(channels, self.rate), INPUT
        for hz in np.atleast_1d(self.mains):
            if positive("mains", hz) < self.rate / 2:
                signal = wiring.add(signal, native.add_hum_notch, float(hz))
        return wiring.finish()

    def _pipeline(self, channels: int, seed: int) -> Any:
        classifier = self.classifier
        if isinstance(classifier, str):
            classifier = clone(choose("classifier", classifier, CLASSIFIERS))
            classifier.set_params(random_state=seed)
        steps: list[Any] = eeg_reference(channels)
        if self.classifier == "cnn":
            steps.append(msense.Butterworth(self.rate, low=1, order=2, steady=True))
        else:
            steps.append(eeg_features(self.rate, channels))
            steps += [msense.SelectFeatures()] * bool(self.select)
        return make_pipeline(*steps, clone(classifier))

    def _assemble(self, notches: Model, detector: Model, trained: Model) -> Model:
        classes, verdicts = np.asarray(trained.classes), np.asarray(detector.classes)
        label = self.artefact_label
        if label is None:
            label = ARTEFACT if classes.dtype.kind == "U" else default_unknown(classes)
        if label in classes.tolist():
            raise ValueError(f"y has the label {label!r}; give another artefact_label")

        wiring = Wiring(notches.width, self.rate)
        signal = wiring.through(INPUT, notches)
        scores = wiring.through(signal, detector)
        rows = wiring.through(signal, front_end_of(trained))
        experts = {ARTEFACT: label, CLEAN: classifier_of(trained)}
        add_experts(wiring, rows, scores, verdicts, experts)
        wiring.deliver(ARTEFACT, scores, verdicts)
        return wiring.finish()

"""What every classifier must do."""

import os
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import msense
from msense import runtime

CLASSIFIERS = [
    msense.DNNClassifier(),
    msense.GMMClassifier(),
    msense.SVMClassifier(),
    msense.SVMClassifier(probability=True),
    msense.TreeClassifier(),
    msense.ForestClassifier(),
]
each = pytest.mark.parametrize("classifier", CLASSIFIERS, ids=str)


@parametrize_with_checks(CLASSIFIERS)
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@each
def test_defaults_work_on_unscaled_features(classifier):
    X, y = load_wine(return_X_y=True)
    X = X * np.logspace(-6, 6, 13) + np.logspace(-4, 8, 13)
    assert cross_val_score(classifier, X, y).mean() > 0.85


@each
def test_class_weights_shift_the_decisions(classifier, rng):
    X, y = rng.integers(4, size=(400, 2)), rng.integers(2, size=400)
    for label in 0, 1:
        weighted = clone(classifier).set_params(class_weight={label: 20, 1 - label: 1})
        assert np.mean(weighted.fit(X, y).predict(X) == label) > 0.95


@each
def test_the_seed_and_not_the_threads_decides_the_model(classifier, rng):
    X, y = rng.normal(size=(2500, 3)), np.arange(2500) % 3
    X[:, 0] += 4 * y
    threaded = clone(classifier)
    if "n_jobs" in threaded.get_params():
        threaded.set_params(n_jobs=3)
    assert threaded.fit(X, y).model_.to_bytes() == clone(classifier).fit(X, y).model_.to_bytes()


@pytest.mark.parametrize(
    "classes",
    [[-3, 2**40], [1.0, 2.0], [False, True], ["", "é <b>\n"], pd.Series(["10", "9"])],
    ids=str,
)
def test_labels_keep_their_type_in_a_model_file(classes):
    y = np.repeat(classes, 3)
    X = np.repeat([[0.0], [1.0]], 3, axis=0)
    model = msense.Model.from_bytes(msense.convert(msense.TreeClassifier().fit(X, y)).to_bytes())
    assert repr(model.predict(X).tolist()) == repr(y.tolist())


@pytest.mark.parametrize(
    "classifier",
    [
        msense.DNNClassifier(epochs=10**9, patience=0),
        msense.GMMClassifier(iterations=10**6, tolerance=0, n_jobs=2),
        msense.SVMClassifier(C=1e9, kernel="linear", tolerance=1e-6, n_jobs=2),
        msense.ForestClassifier(10**6, max_depth=4, n_jobs=2),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_ctrl_c_from_a_running_thread_stops_training(classifier, rng):
    """The thread can run only if training releases the GIL."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    training = threading.Event()
    threading.Thread(
        target=lambda: training.wait(30) and os.kill(os.getpid(), signal.SIGINT)
    ).start()
    with pytest.raises(KeyboardInterrupt), runtime.reporting_to(lambda done: training.set()):
        classifier.fit(rng.normal(size=(4000, 20)), np.arange(4000) % 3)
    assert not hasattr(classifier, "model_")


def test_frames_are_refused_with_a_hint(voices):
    with pytest.raises(ValueError, match=r"put msense\.Summary"):
        msense.DNNClassifier().fit(msense.PLP().transform(voices.X), voices.y)


@pytest.mark.parametrize(
    ("kind", "setting"),
    [
        *(
            (msense.DNNClassifier, {name: -1})
            for name in ("hidden", "dropout", "epochs", "momentum")
        ),
        (msense.DNNClassifier, {"activation": "swish"}),
        (msense.DNNClassifier, {"learning_rate": 1e12, "optimizer": "sgd"}),
        *((msense.GMMClassifier, {name: 0}) for name in ("components", "added_variance", "method")),
        *((msense.SVMClassifier, {name: 0}) for name in ("C", "gamma", "kernel", "tolerance")),
        *((msense.ForestClassifier, {name: 0}) for name in ("trees", "max_depth", "min_leaf")),
    ],
    ids=str,
)
def test_a_wrong_setting_is_named(kind, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        kind(**setting).fit(*load_wine(return_X_y=True))

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.svm import SVC

import msense


@pytest.mark.parametrize("cache_mb", [1e-6, 0.02, 1])  # working sets of 16 and 64 rows, and none
@pytest.mark.parametrize("class_weight", [None, {0: 0.01, 1: 3}])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_finds_libsvms_solution(kernel, class_weight, cache_mb):
    X, y = load_digits(n_class=5, return_X_y=True)
    X = X / 16
    settings = {"C": 0.5, "kernel": kernel, "coef0": 1, "class_weight": class_weight}
    ours = msense.SVMClassifier(**settings, tolerance=1e-5, standardize=False, cache_mb=cache_mb)
    theirs = SVC(**settings, tol=1e-6, gamma=0.1)
    ours.set_params(gamma=0.1).fit(X[::2], y[::2])
    difference = ours.decision_function(X[1::2]) - theirs.fit(X[::2], y[::2]).decision_function(
        X[1::2]
    )
    assert np.mean(np.abs(difference) < 1e-3) > 0.998  # a margin next to 0 may flip a vote


def test_the_default_gamma_is_scikit_learns_at_any_offset():
    X, y = load_digits(n_class=3, return_X_y=True)
    ours = msense.SVMClassifier(standardize=False).fit(X + 10000, y).decision_function(X + 10000)
    np.testing.assert_allclose(ours, SVC(C=10).fit(X, y).decision_function(X), atol=2e-3)


def test_working_sets_calibrate_as_the_whole_matrix_does():
    X, y = load_digits(n_class=3, return_X_y=True)
    svms = (msense.SVMClassifier(probability=True, tolerance=1e-6, cache_mb=mb) for mb in (0.02, 1))
    np.testing.assert_allclose(*(svm.fit(X, y).predict_proba(X) for svm in svms), atol=1e-4)


def test_probabilities_approach_the_true_posterior(rng):
    centres = np.array([[0, 0], [2, 0], [0, 2], [2, 3]])
    y = np.arange(4000) % 4
    X = centres[y] + rng.normal(size=(4000, 2))
    posterior = softmax(-((X[:, None] - centres) ** 2).sum(axis=2) / 2, axis=1)
    svm = msense.SVMClassifier(kernel="linear", probability=True).fit(X, y)
    assert np.abs(svm.predict_proba(X) - posterior).mean() < 0.015


def test_an_uncalibrated_svm_gives_no_probabilities():
    svm = msense.SVMClassifier().fit([[0], [1]], [0, 1])
    assert not hasattr(svm, "predict_proba")
    assert not hasattr(svm.set_params(probability=True), "predict_proba")
    with pytest.raises(ValueError, match="no probabilities"):
        msense.convert(svm).predict_proba([[0]])

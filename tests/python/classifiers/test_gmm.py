import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

import msense


def test_one_component_is_naive_bayes():
    X, y = load_wine(return_X_y=True)
    gmm = msense.GMMClassifier(1, method="alone", added_variance=1e-9).fit(X, y)
    expected = GaussianNB(var_smoothing=0).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(gmm.predict_proba(X), expected, atol=2e-5)


def test_map_adaptation_and_summed_frames_follow_the_formulas(rng):
    clips = [rng.normal(label / 3, 1, (length, 2)) for label, length in [(0, 9), (1, 5), (1, 12)]]
    gmm = msense.GMMClassifier(
        1, method="adapted", relevance=16, added_variance=0.1, standardize=False
    )
    rows = np.concatenate(clips)
    means = [(own.sum(0) + 16 * rows.mean(0)) / (len(own) + 16) for own in (rows[:9], rows[9:])]
    deviation = np.sqrt(rows.var(0) + 0.1)
    scores = [[norm.logpdf(clip, mean, deviation).sum() for mean in means] for clip in clips]
    expected = softmax(scores + np.log([1, 2]), axis=1)
    np.testing.assert_allclose(gmm.fit(clips, [0, 1, 1]).predict_proba(clips), expected, atol=1e-5)


@pytest.mark.parametrize("method", ["alone", "adapted"])
def test_tells_apart_classes_that_only_a_mixture_can(method, rng):
    X = rng.choice([-1, 1], (800, 2)) + rng.normal(0, 0.2, (800, 2))
    y = X[:, 0] * X[:, 1] > 0
    assert msense.GMMClassifier(4, method=method).fit(X[:400], y[:400]).score(X[400:], y[400:]) == 1


def test_a_clip_without_frames_is_named():
    with pytest.raises(ValueError, match="clip 1 is too short"):
        msense.GMMClassifier().fit([np.ones((5, 2)), np.ones((0, 2))], [0, 1])

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier

import msense
from conftest import skip_outside_ci
from msense.targets import TARGETS, TargetUnavailableError


@pytest.fixture(autouse=True, scope="module")
def device():
    if remedy := TARGETS["opencl"].remedy():
        skip_outside_ci(f"the opencl target needs {remedy}")


@pytest.mark.parametrize(("components", "width"), [(1, 1), (16, 32), (37, 13)])
def test_mixtures_score_as_in_scikit_learn(rng, components, width):
    X = rng.normal(size=(403, width)) + 50 * rng.integers(3, size=(403, 1))
    mixture = GaussianMixture(components, covariance_type="diag", random_state=0).fit(X)
    X[:9] *= 3  # far from every component
    with msense.convert(mixture).on("opencl") as model:
        assert_allclose(model.run(X).ravel(), mixture.score_samples(X), rtol=1e-4, atol=2e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
def test_dense_networks_predict_as_in_scikit_learn(rng, activation):
    X, y = rng.normal(size=(301, 37)), rng.integers(5, size=301)
    mlp = MLPClassifier((50, 16), activation, max_iter=20, random_state=0).fit(X, y)
    with msense.convert(mlp).on("opencl") as model:
        whole = model.predict_proba(X)
        assert_allclose(whole, mlp.predict_proba(X), atol=1e-5)
        assert_array_equal(model.predict_proba(X[7:8]), whole[7:8])
        assert model.run(X[:0]).shape == (0, 5)
        profile = model.profile(X[:2])
        assert (profile.kind, profile.ticks.shape) == ("measured", (2, len(model.stages)))
        assert (profile.ticks > 0).all()


def test_a_stage_that_it_cannot_run_is_named_and_the_advice_works(gmm, voices):
    with pytest.raises(ValueError, match=r'0 \(frames\), 1 \(bands\).*\{0: "cpu", 4: "opencl"\}'):
        gmm.on("opencl")
    with pytest.raises(ValueError, match=r"cannot run stage 3 \(deltas\)"):
        msense.split(gmm, {"deltas": "opencl"})
    with msense.split(gmm, {0: "cpu", 4: "opencl"}) as placed:
        assert_allclose(placed.run(voices.X), gmm.run(voices.X), atol=1e-3)
        stream = placed.stream()
        assert stream.push(voices.X[0][:3001]) + stream.push(voices.X[0][3001:]) == []
        assert_array_equal(stream.flush()[0].scores, placed.run(voices.X[:1])[0])


def test_it_takes_a_share_of_the_classes(gmm, voices):
    with msense.share_classes(gmm, {"cpu": 1, "opencl": len(gmm.classes) - 1}) as shared:
        assert_array_equal(shared.predict(voices.X), gmm.predict(voices.X))


def test_a_device_that_is_missing_is_named(gmm, monkeypatch):
    monkeypatch.setenv("MSENSE_OPENCL", "no such chip")
    with pytest.raises(TargetUnavailableError, match="no OpenCL device named no such chip"):
        msense.cut(gmm, "gmm")[1].on("opencl")

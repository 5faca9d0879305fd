import os

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

import msense
from msense import compress
from msense.targets import TARGETS, TargetUnavailableError


@pytest.fixture(autouse=True, scope="module")
def device():
    if remedy := TARGETS["opencl"].remedy():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the opencl target needs {remedy}")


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


def test_compressed_layers_run_or_are_refused(dnn, voices):
    head, network = msense.cut(dnn, "scale")
    X = head.run(voices.X)
    for small in (
        compress.prune(network),
        compress.cluster(network),
        compress.quantize(network, bits=4),
    ):
        assert small.nbytes < network.nbytes
        assert_allclose(small.on("opencl").run(X), small.run(X), atol=1e-5)
    for small in (
        compress.quantize(network, X),
        compress.binarize(network, X, xnor=True, layers=[1]),
    ):
        with pytest.raises(ValueError, match="opencl cannot run stage"):
            small.on("opencl")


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


def test_compare_times_the_front_end_on_the_cpu_and_says_what_it_left_out(voices):
    models = {
        name: make_pipeline(msense.PLP(8000), msense.Summary(), classifier)
        for name, classifier in [
            ("dnn", msense.DNNClassifier((8,))),
            ("tree", msense.TreeClassifier()),
        ]
    }
    report = msense.compare(models, voices, ["opencl"], folds=2, sample=2, show_progress=False)
    assert report.table[["model", "agreement"]].values.tolist() == [["dnn", 1]]
    assert report.stages["stage"].tolist()[::5] == ["frames", "scale"]
    assert "tree is left out on opencl, which has no forest stage." in report.notes

"""Whitening and the three ways to reject, against their definitions in float64."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.distance import cdist, pdist
from scipy.special import log_softmax, softmax
from scipy.stats import weibull_min

import msense
from msense import OpenWorldClassifier
from msense.building.parts import first_stages
from msense.open_world import hidden_layer


@pytest.fixture
def overlapping(rng):
    y = np.arange(120) % 3
    X = (rng.normal(size=(120, 6)) + 2.5 * np.eye(6)[y]) @ rng.normal(size=(6, 6))
    return X.astype(np.float32).astype(float), y


def weibull(values):
    """By the root of the likelihood's slope, which is much quicker than SciPy's own fit."""
    logs = np.log(values)
    shape = brentq(lambda k: softmax(k * logs) @ logs - logs.mean() - 1 / k, 0.01, 1e4)
    return weibull_min(shape, scale=np.mean(values**shape) ** (1 / shape))


def test_whitened_distances_are_mahalanobis_distances(overlapping):
    X, y = overlapping
    embedded = OpenWorldClassifier(shrinkage=0.25).fit(X, y).embedding_.run(X)
    Z = X / X.std(axis=0)
    within = np.mean([np.cov(Z[y == c].T, bias=True) for c in range(3)], axis=0)
    shrunk = (within / np.mean(np.diag(within)) + 0.25 * np.eye(6)) / 1.25
    expected = pdist(Z, "mahalanobis", VI=np.linalg.inv(shrunk))
    np.testing.assert_allclose(pdist(embedded), expected, rtol=1e-4)


def test_fewer_dimensions_keep_distances_roughly(rng):
    X, y = rng.normal(size=(60, 300)), np.arange(60) % 2
    whole, part = (
        OpenWorldClassifier(dimensions=d, metric="cosine").fit(X, y).embedding_.run(X)
        for d in (None, 100)
    )
    assert part.shape == (60, 100)
    np.testing.assert_allclose(pdist(part), pdist(whole), rtol=0.3)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("average", [False, True])
def test_the_evm(overlapping, rng, metric, average):
    X, y = overlapping
    X = X - X.mean(axis=0)
    X = X / np.linalg.norm(X, axis=1, keepdims=True) if metric == "cosine" else X
    vectors, tails, labels = [], [], []
    for label in range(3):
        own = X[y == label]
        fits = [weibull(np.sort(d)[:15]) for d in cdist(own, X[y != label], metric)]
        covers = np.array(
            [f.sf(2 * d) >= 0.6 for f, d in zip(fits, cdist(own, own, metric), strict=True)]
        )
        uncovered = np.ones(len(own), bool)
        while uncovered.any():
            best = (covers & uncovered).sum(axis=1).argmax()
            uncovered &= ~covers[best]
            vectors.append(own[covers[best]].mean(axis=0) if average else own[best])
            tails.append(fits[best])
            labels.append(label)
    assert len(vectors) < 100

    evm = OpenWorldClassifier(scaling="none", metric=metric, tail=15, cover=0.6, average=average)
    kept = evm.fit(X, y).learner_.vectors
    assert kept.classes.tolist() == labels
    assert kept.support.sum() == len(X)
    np.testing.assert_allclose(kept.shapes, [tail.args[0] for tail in tails], rtol=2e-3)
    np.testing.assert_allclose(kept.scales, [tail.kwds["scale"] for tail in tails], rtol=2e-3)

    probes = X + rng.normal(0, 0.7 * X.std(), X.shape)
    distances = cdist(probes, vectors, metric)
    ratios = distances / [tail.median() for tail in tails]
    np.testing.assert_allclose(evm.unknown_score(probes), ratios.min(axis=1), rtol=2e-3)
    inclusions = [tail.sf(d / evm.threshold_) for tail, d in zip(tails, distances.T, strict=True)]
    expected = np.where(
        np.max(inclusions, axis=0) < 0.5, -1, np.array(labels)[ratios.argmin(axis=1)]
    )
    assert set(expected) == {-1, 0, 1, 2}
    np.testing.assert_array_equal(evm.predict(probes), expected)


def test_the_polar_metric_is_the_cosine_until_rows_are_longer_than_any_taught(overlapping):
    X, y = overlapping
    polar = OpenWorldClassifier(scaling="none", metric="polar").fit(X, y)
    kept = polar.learner_.vectors
    margins = weibull_min.median(kept.shapes, scale=kept.scales)
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    for gain in 1, 3, 100:
        excess = 0.4 * np.log(np.maximum(gain * lengths / lengths.max(), 1))
        ratios = (cdist(X, kept.rows[:, :-1], "cosine") + excess**2 / 2) / margins
        np.testing.assert_allclose(
            polar.unknown_score(gain * X), ratios.min(axis=1), atol=1e-4, rtol=1e-4
        )
    assert set(polar.predict(100 * X)) == {-1}


def test_the_threshold_and_openmax(overlapping, rng):
    X, y = overlapping
    probes = X + rng.normal(0, 2, X.shape)
    network = msense.DNNClassifier((8,), epochs=30)
    plain = OpenWorldClassifier("threshold", network=network).fit(X, y)
    openmax = OpenWorldClassifier("openmax", network=network, tail=10, ranks=2).fit(X, y)
    trained = network.fit(plain.embedding_.run(X[np.argsort(y, kind="stable")]), np.sort(y)).model_
    activations = first_stages(trained, len(trained.stages) - 1)
    own, new = (activations.run(plain.embedding_.run(rows)).astype(float) for rows in (X, probes))
    np.testing.assert_allclose(plain.unknown_score(probes), -log_softmax(new, 1).max(1), atol=1e-5)

    moved = np.zeros_like(new)
    ranks = np.argsort(np.argsort(-new))
    for c in range(3):
        right = own[(y == c) & (own.argmax(axis=1) == c)]
        tail = weibull(np.sort(np.linalg.norm(right - right.mean(axis=0), axis=1))[-10:])
        unusual = tail.cdf(np.linalg.norm(new - right.mean(axis=0), axis=1))
        moved[:, c] = new[:, c] * unusual * np.maximum(2 - ranks[:, c], 0) / 2
    revised = log_softmax(np.column_stack([new - moved, moved.sum(axis=1)]), axis=1)
    novelty = -revised[np.arange(len(new)), new.argmax(axis=1)]
    np.testing.assert_allclose(openmax.unknown_score(probes), novelty, atol=2e-3)
    expected = np.where(novelty > openmax.threshold_, -1, new.argmax(axis=1))
    np.testing.assert_array_equal(openmax.predict(probes), expected)


def test_a_networks_hidden_layer_is_an_embedding(blobs):
    X, y = blobs("sit", "walk", "run")
    hidden = hidden_layer(msense.DNNClassifier((32, 24)).fit(X, y).model_)
    assert hidden.run(X).shape == (120, 24)
    classifier = OpenWorldClassifier().fit(hidden.run(X), y)
    classifier.calibrate(hidden.run(blobs("sit", "walk", "run", count=300)[0]))
    X, y = blobs("sit", "walk", "run", count=300)
    assert 0.92 < np.mean(msense.convert([hidden, classifier]).predict(X) == y) < 0.98
    with pytest.raises(ValueError, match="no hidden layer"):
        hidden_layer(msense.SVMClassifier().fit(X, y).model_)

from itertools import pairwise

import numpy as np
import pytest
from scipy import signal, stats

import msense


def statistics_of(x):
    centred, steps = x - x.mean(0), np.diff(x, axis=0)
    mobility = steps.std(0) / x.std(0)
    return {
        "mean": x.mean(0),
        "median": np.median(x, 0),
        "std": x.std(0),
        "min": x.min(0),
        "max": x.max(0),
        "q25": np.percentile(x, 25, 0),
        "q75": np.percentile(x, 75, 0),
        "rms": np.sqrt((x**2).mean(0)),
        "skewness": stats.skew(x),
        "kurtosis": stats.kurtosis(x),
        "mean_deviation": np.abs(centred).mean(0),
        "mean_step": np.abs(steps).mean(0),
        "crossings": np.diff(centred < 0, axis=0).mean(0),
        "slope": np.polyfit(np.arange(len(x)), x, 1)[0],
        "variance": x.var(0),
        "mobility": mobility,
        "complexity": np.diff(steps, axis=0).std(0) / steps.std(0) / mobility,
    }


def autocorrelation(x, lag):
    centred = x - x.mean(0)
    return (centred[:-lag] * centred[lag:]).sum(0) / (centred**2).sum(0)


def walk(rng, shape):
    return rng.normal(size=shape).cumsum(axis=0).astype(np.float32).astype(float)


@pytest.mark.parametrize("shape", [(1, 3), (2, 1), (500, 32), (77,)])
def test_summary_matches_numpy(shape, rng):
    x = walk(rng, shape)
    expected = [
        x.mean(0),
        np.median(x, 0),
        x.std(0),
        x.min(0),
        x.max(0),
        *np.percentile(x, [25, 75], 0),
    ]
    np.testing.assert_allclose(msense.Summary()(x), np.ravel(expected), atol=1e-5)


def test_a_summary_of_nothing_gives_the_minimum_length():
    with pytest.raises(ValueError, match="0 rows, and the minimum is 1"):
        msense.Summary()(np.empty((0, 32)))


@pytest.mark.parametrize("shape", [(5, 2), (131, 19)])
def test_statistics_match_numpy_and_scipy_in_the_order_asked(shape, rng):
    x = walk(rng, shape)
    known = statistics_of(x)
    names = sorted(known)
    expected = [*map(known.get, names), autocorrelation(x, 3), autocorrelation(x, 9)]
    np.testing.assert_allclose(
        msense.Statistics(names, [3, 9])(x), np.ravel(expected), rtol=1e-4, atol=1e-5
    )
    np.testing.assert_allclose(
        msense.Hjorth()(x),
        np.r_[known["variance"], known["mobility"], known["complexity"]],
        rtol=1e-5,
    )


@pytest.mark.parametrize("length", [1, 2, 3])
def test_the_shortest_windows_give_finite_statistics(length, rng):
    assert np.isfinite(msense.Statistics(lags=[0, 5])(walk(rng, length))).all()


@pytest.mark.parametrize("channels", [2, 5, 64])
def test_correlation_matches_numpy_despite_an_offset(channels, rng):
    x = (walk(rng, (300, channels)) + 4000).astype(np.float32)
    expected = np.corrcoef(x.T.astype(float))[np.triu_indices(channels, 1)]
    np.testing.assert_allclose(msense.Correlation()(x), expected, atol=2e-6)


def test_the_basic_motion_set_has_24_features(rng):
    x = walk(rng, (128, 3))
    np.testing.assert_array_equal(
        msense.Motion(32, "basic")(x), np.r_[msense.Summary()(x), msense.Correlation()(x)]
    )
    assert msense.Motion(32, "basic")(x).shape == (24,)


def test_the_rich_motion_set_is_as_documented(rng):
    axes = walk(rng, (128, 6))
    x = np.c_[axes, np.linalg.norm(axes.reshape(-1, 2, 3), axis=2)]
    in_time = [
        value
        for name, value in statistics_of(x).items()
        if name not in ("variance", "mean_deviation")
    ]
    hz, density = signal.welch(x, 32, nperseg=32, nfft=64, axis=0)
    edges = [0.25, 0.75, 1.5, 3, 6, 12, 16]
    bands = [np.log(density[(hz >= low) & (hz < high)].sum(0) / 2) for low, high in pairwise(edges)]
    means = axes.mean(0).reshape(2, 3)
    tilt = means / np.linalg.norm(means, axis=1, keepdims=True)

    features = msense.Motion(32)(axes)
    expected = np.ravel([*in_time, *(autocorrelation(x, lag) for lag in (4, 8, 16, 32)), *bands])
    np.testing.assert_allclose(features[:200], expected, rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(
        features[200:208], hz @ np.sqrt(density) / np.sqrt(density).sum(0), rtol=1e-4
    )
    np.testing.assert_allclose(
        features[248:], np.r_[tilt.ravel(), msense.Correlation()(axes)], atol=1e-6
    )


@pytest.mark.parametrize(("axes", "rate", "count"), [(1, 4, 27), (2, 100, 63), (3, 25, 126)])
def test_the_rich_motion_set_takes_any_axes_and_rate(axes, rate, count, rng):
    assert msense.Motion(rate)(walk(rng, (rate, axes))).shape == (count,)


def test_the_minimum_length_is_that_of_the_most_demanding_part(rng):
    assert msense.Motion(50)(rng.normal(size=(50, 3))).ndim == 1
    with pytest.raises(ValueError, match="it has 49 samples, and the minimum is 50"):
        msense.Motion(50)(rng.normal(size=(49, 3)))

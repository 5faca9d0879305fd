import numpy as np
import pytest

import msense


@pytest.mark.parametrize("shape", [(1, 3), (2, 1), (500, 32), (77,)])
def test_summary_matches_numpy(shape, rng):
    x = rng.normal(size=shape).astype(np.float32).astype(float)
    quartiles = np.percentile(x, [25, 75], axis=0)
    expected = [x.mean(0), np.median(x, 0), x.std(0), x.min(0), x.max(0), *quartiles]
    np.testing.assert_allclose(msense.Summary()(x), np.ravel(expected), atol=1e-6)


def test_a_summary_of_nothing_gives_the_minimum_length():
    with pytest.raises(ValueError, match="0 rows, and the minimum is 1"):
        msense.Summary()(np.empty((0, 32)))


def tones(hz, rate, seconds=0.5):
    return np.sin(2 * np.pi * np.outer(np.arange(np.ceil(rate * seconds)) / rate, hz))


@pytest.mark.parametrize(
    ("rate", "to"), [(16000, 8000), (44100, 8000), (8000, 11025), (48000, 44100), (1000, 333.3)]
)
def test_resampling_keeps_the_passband_without_delay(rate, to):
    hz = min(rate, to) / 2 * np.array([0.01, 0.3, 0.6, 0.88])
    result = msense.Resample(rate, to)(tones(hz, rate))
    expected = tones(hz, to)
    assert result.shape == expected.shape
    np.testing.assert_allclose(result[70:-70], expected[70:-70], atol=2e-4)


@pytest.mark.parametrize(("rate", "to"), [(16000, 8000), (44100, 8000), (48000, 44100)])
def test_resampling_takes_80_db_off_what_would_alias(rate, to):
    result = msense.Resample(rate, to)(tones(np.linspace(to / 2, rate / 2, 40), rate))
    assert np.abs(result[70:-70]).max() < 1e-4


def test_a_ratio_that_needs_too_large_a_table_is_refused():
    with pytest.raises(ValueError, match="too fine"):
        msense.Resample(1_000_001, 1_000_000)(np.ones(10))

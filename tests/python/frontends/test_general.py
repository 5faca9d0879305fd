import librosa
import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import msense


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


@pytest.mark.parametrize(("hop", "step"), [(None, 30), (0.07, 7), (0.5, 50)])
def test_windows_are_numpys(hop, step, rng):
    x = rng.normal(size=(1000, 2)).astype(np.float32)
    expected = sliding_window_view(x, 30, axis=0)[::step].transpose(0, 2, 1)
    np.testing.assert_array_equal(msense.Windows(100, 0.3, hop)(x), expected)


def test_deltas_are_librosas(rng):
    x = rng.normal(size=(50, 3))
    expected = librosa.feature.delta(x, width=7, axis=0, mode="nearest")
    np.testing.assert_allclose(msense.Deltas(reach=3)(x), np.hstack([x, expected]), atol=1e-6)


def test_context_repeats_the_end_rows():
    assert msense.Context(2, 1)([1, 2, 3]).tolist() == [[1, 1, 1, 2], [1, 1, 2, 3], [1, 2, 3, 3]]


def test_normalising_counts_all_rows_alike_and_then_forgets(rng):
    x = pd.DataFrame(rng.normal(50, 3, (600, 2)))
    result = msense.Normalize(20)(x)
    early, late = x.expanding(), x.ewm(alpha=1 / 20, adjust=False)
    np.testing.assert_allclose(
        result[1:20], ((x - early.mean()) / early.std(ddof=0))[1:20], atol=1e-4
    )
    np.testing.assert_allclose(
        result[400:], ((x - late.mean()) / late.std(bias=True))[400:], atol=1e-4
    )
    np.testing.assert_allclose(
        msense.Normalize(20, variance=False)(x)[400:], (x - late.mean())[400:], atol=1e-4
    )


def test_join_needs_rows_that_come_together(rng):
    x = rng.normal(size=(300, 3))
    parts = msense.Summary(), msense.Correlation()
    np.testing.assert_array_equal(msense.Join(parts)(x), np.r_[parts[0](x), parts[1](x)])
    with pytest.raises(ValueError, match="do not come together"):
        msense.Join([msense.Summary(), msense.Deltas()])(x)

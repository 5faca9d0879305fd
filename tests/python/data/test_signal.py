import subprocess
import sys

import numpy as np
import pytest

import msense


@pytest.mark.parametrize("rate", [32, 50, 400])
def test_an_offset_does_not_ring_at_the_ends(rate):
    def wave(time):
        return np.column_stack([4000 + np.sin(2 * np.pi * time), -9.81 + 0.3 * time])

    signal = msense.Signal(wave(np.arange(640) / 128).astype(np.float32), 128, ["a", "b"], "eeg")
    result = signal.resampled(rate)
    assert (result.rate, result.names, result.kind) == (rate, ["a", "b"], "eeg")
    assert result.samples.dtype == np.float32
    np.testing.assert_allclose(result.samples, wave(np.arange(5 * rate) / rate), atol=0.05)


def test_audio_is_resampled_as_a_model_would(rng):
    samples = rng.uniform(-1, 1, 999).astype(np.float32)
    result = msense.Signal(samples, 16000, kind="audio").resampled(8000)
    np.testing.assert_array_equal(result.samples, msense.Resample(16000, 8000)(samples).ravel())


def test_the_readers_import_no_heavy_library():
    script = "import sys, msense.data; print({'sklearn', 'matplotlib', 'edfio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"

import librosa
import mne
import numpy as np
import pytest
from scipy import signal, stats

import msense


@pytest.mark.parametrize("length", [1, 2, 7, 64])
@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("name", ["hann", "hamming", "blackman", "boxcar"])
def test_window_functions_match_scipy(name, periodic, length):
    np.testing.assert_allclose(
        msense.window(name, length, periodic=periodic),
        signal.get_window(name, length, periodic),
        atol=1e-7,
    )


@pytest.mark.parametrize("shape", [(2000,), (2000, 3)])
@pytest.mark.parametrize("length", [256, 77])
def test_stft_and_spectrogram_match_librosa(shape, length, rng):
    x = rng.normal(size=shape)
    expected = librosa.stft(x.T, n_fft=length, hop_length=50, center=False).T
    np.testing.assert_allclose(msense.STFT(8000, length=length, hop=50)(x), expected, atol=2e-5)
    np.testing.assert_allclose(
        msense.Spectrogram(8000, length=length, hop=50)(x), np.abs(expected) ** 2, atol=1e-3
    )


@pytest.mark.parametrize("channels", [(), (3,), (37,)])
@pytest.mark.parametrize(("length", "fft_length"), [(None, None), (101, None), (60, 135)])
def test_welch_matches_scipy_despite_an_offset(channels, length, fft_length, rng):
    x = rng.normal(4000, 1, (3000, *channels)).astype(np.float32)
    welch = msense.Welch(128, length=length, fft_length=fft_length)
    frequencies, expected = signal.welch(
        x.astype(float), 128, nperseg=length or 128, nfft=fft_length, axis=0
    )
    np.testing.assert_allclose(welch(x), expected, rtol=1e-4)
    np.testing.assert_allclose(welch.frequencies, frequencies)


def test_band_powers_of_real_eeg_match_mne(data):
    raw = mne.io.read_raw_edf(data / "formats" / "edf" / "S001R01.edf", verbose=False)
    volts = raw.get_data()
    density, hz = mne.time_frequency.psd_array_welch(
        volts, 160, n_fft=320, n_overlap=160, window="hann", verbose=False
    )
    bands = [(1, 4), (4, 8), (8, 13), (13, 30), (30, 45)]
    expected = np.array(
        [density[:, (hz >= low) & (hz < high)].sum(axis=1) / 2 for low, high in bands]
    )
    for settings, values in [
        ({}, expected),
        ({"relative": True}, expected / expected.sum(axis=0)),
        ({"log": True}, np.log(expected)),
    ]:
        np.testing.assert_allclose(
            msense.BandPower(160, length=320, **settings)(volts.T), values.ravel(), rtol=1e-4
        )


def test_a_sine_has_half_its_squared_amplitude_in_its_band():
    x = 4 * np.sin(2 * np.pi * 10 * np.arange(640) / 64)
    np.testing.assert_allclose(msense.BandPower(64)(x), [0, 0, 8, 0, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("bands", "length", "message"),
    [
        ([(1, 200)], 999, "half the rate"),
        ([(8, 4)], 999, "no bin"),
        ([(1.2, 1.4)], 999, "no bin"),
        (None, 255, "minimum is 256"),
    ],
)
def test_impossible_bands_and_short_clips_are_refused(bands, length, message):
    with pytest.raises(ValueError, match=message):
        msense.BandPower(256, bands)(np.ones(length))


def test_spectral_shape_matches_librosa(data):
    x = msense.read_signal(data / "emodb" / "angry" / "03a01Wa.flac").samples
    magnitudes = np.abs(librosa.stft(x.astype(float), n_fft=512, hop_length=256, center=False))
    centroid, spread, rolloff, peak, flatness, entropy = msense.SpectralShape(16000)(x).T
    np.testing.assert_allclose(
        centroid, librosa.feature.spectral_centroid(S=magnitudes, sr=16000)[0], rtol=1e-4
    )
    np.testing.assert_allclose(
        spread, librosa.feature.spectral_bandwidth(S=magnitudes, sr=16000)[0], rtol=1e-4
    )
    np.testing.assert_array_equal(
        rolloff, librosa.feature.spectral_rolloff(S=magnitudes, sr=16000)[0]
    )
    np.testing.assert_array_equal(peak, magnitudes.argmax(axis=0) * 16000 / 512)
    np.testing.assert_allclose(
        flatness, librosa.feature.spectral_flatness(S=magnitudes, amin=1e-30)[0], atol=1e-4
    )
    np.testing.assert_allclose(entropy, stats.entropy(magnitudes**2, base=257), rtol=1e-4)


def test_slice_spectra_are_the_means_and_then_the_log_powers(rng):
    x = rng.normal(9, 1, (125, 3))
    slices = np.lib.stride_tricks.sliding_window_view(x, 24, axis=0)[::12]
    means = slices.mean(axis=2, keepdims=True)
    powers = np.abs(np.fft.rfft((slices - means) * np.hanning(25)[:-1])) ** 2
    expected = np.concatenate([means, np.log(powers)], axis=2).transpose(0, 2, 1)
    rows = msense.SliceSpectra(25, length=24).transform([x])[0]
    np.testing.assert_allclose(rows, expected.reshape(9, -1), atol=5e-3)

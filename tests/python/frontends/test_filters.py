import mne
import numpy as np
import pytest
from scipy import signal

import msense

BANDS = [
    ({"high": 30}, 30, "lowpass"),
    ({"low": 0.5}, 0.5, "highpass"),
    ({"low": 0.5, "high": 45}, [0.5, 45], "bandpass"),
    ({"low": 9, "high": 11}, [9, 11], "bandpass"),
    ({"low": 48, "high": 52, "stop": True}, [48, 52], "bandstop"),
    ({"low": 2, "high": 120, "stop": True}, [2, 120], "bandstop"),
]


@pytest.fixture
def x(rng):
    return rng.normal(3, 1, (3000, 5)).astype(np.float32).astype(float)


@pytest.mark.parametrize("order", [1, 2, 3, 4, 9])
@pytest.mark.parametrize(("band", "edges", "kind"), BANDS)
def test_butterworth_matches_scipy(band, edges, kind, order, x):
    sos = signal.butter(order, edges, kind, fs=256, output="sos")
    settled = signal.sosfilt_zi(sos)[:, :, None] * x[0]
    for settings, expected in [
        ({}, signal.sosfilt(sos, x, axis=0)),
        ({"steady": True}, signal.sosfilt(sos, x, axis=0, zi=settled)[0]),
        ({"zero_phase": True}, signal.sosfiltfilt(sos, x, axis=0)),
    ]:
        result = msense.Butterworth(256, **band, order=order, **settings)(x)
        np.testing.assert_allclose(result, expected, atol=2e-4, rtol=0)


def test_an_electrode_offset_costs_no_accuracy():
    x = 20000 + 10 * np.sin(2 * np.pi * 10 * np.arange(120_000) / 1000)
    expected = signal.sosfilt(signal.butter(4, 0.1, "highpass", fs=1000, output="sos"), x)
    assert np.abs(msense.Butterworth(1000, low=0.1)(x) - expected)[-30_000:].max() < 0.01


def test_an_impulse_dies_away_to_exactly_zero():
    assert not msense.Butterworth(256, 5, 45)(np.r_[1, np.zeros(5000)])[-1000:].any()


@pytest.mark.parametrize("length", [1, 2, 10])
def test_zero_phase_takes_clips_shorter_than_its_padding(length, x):
    sos = signal.butter(4, 30, fs=256, output="sos")
    expected = signal.sosfiltfilt(sos, x[:length], axis=0, padlen=length - 1)
    np.testing.assert_allclose(
        msense.Butterworth(256, high=30, zero_phase=True)(x[:length]), expected, atol=1e-5
    )


def test_notches_match_scipy_below_half_the_rate(x):
    sos = [np.concatenate(signal.iirnotch(60 * k, 30 * k, fs=256)) for k in (1, 2)]
    np.testing.assert_allclose(
        msense.Notch(256, 60, harmonics=5)(x), signal.sosfilt(sos, x, axis=0), atol=1e-4
    )


@pytest.mark.parametrize("window", ["hamming", "blackman"])
@pytest.mark.parametrize(("band", "edges", "kind"), BANDS)
def test_fir_matches_scipy(band, edges, kind, window, x):
    taps = signal.firwin(101, edges, window=window, pass_zero=kind, fs=256)
    settings = {"taps": 101, "window": window, **band}
    np.testing.assert_allclose(
        msense.FIR(256, **settings)(x), signal.lfilter(taps, 1, x, axis=0), atol=1e-5
    )
    centred = signal.lfilter(taps, 1, np.pad(x, ((50, 50), (0, 0)), "edge"), axis=0)[100:]
    np.testing.assert_allclose(msense.FIR(256, **settings, zero_phase=True)(x), centred, atol=1e-5)


def test_default_taps_turn_within_the_narrowest_band():
    _, response = signal.freqz(
        msense.FIR(256, 2, 40)(np.r_[1, np.zeros(999)]), worN=[0.9, 3.1, 38.9, 41.1], fs=256
    )
    np.testing.assert_allclose(np.abs(response), [0, 1, 1, 0], atol=0.005)


def test_real_eeg_is_filtered_and_referenced_as_mne_does(data):
    raw = mne.io.read_raw_edf(data / "formats" / "edf" / "S001R01.edf", preload=True, verbose=False)
    volts = raw.get_data().T
    iir = {"order": 4, "ftype": "butter", "output": "sos"}
    causal = raw.copy().filter(1, 40, method="iir", iir_params=iir, phase="forward", verbose=False)
    np.testing.assert_allclose(
        msense.Butterworth(160, 1, 40)(volts), causal.get_data().T, atol=1e-9
    )
    for channels, names in (None, "average"), ([3, 9], [raw.ch_names[3], raw.ch_names[9]]):
        expected = raw.copy().set_eeg_reference(names, verbose=False).get_data().T
        np.testing.assert_allclose(msense.Reference(channels)(volts), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("front_end", "message"),
    [
        (msense.Butterworth(100, 1, 50), "high must lie between 0 and half the rate"),
        (msense.Notch(100, 60), "hz must lie between"),
        (msense.Butterworth(100, 30, 10), "low must be below high"),
        (msense.FIR(100, 30, 10), "low must be below high"),
        (msense.Butterworth(100), "needs low, high or both"),
        (msense.Butterworth(100, -1), "low must be"),
        (msense.Butterworth(100, 1, stop=True), "stop needs both"),
        (msense.Butterworth(100, 1, order=0), "order must be"),
        (msense.FIR(100, 1, taps=10), "taps must be odd"),
        (msense.Reference([5]), "channel that does not exist"),
    ],
)
def test_impossible_filters_are_refused(front_end, message, x):
    with pytest.raises(ValueError, match=message):
        front_end(x)

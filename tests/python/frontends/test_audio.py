import librosa
import numpy as np
import pytest
import scipy.linalg
import scipy.signal
import soundfile

import msense

REFERENCES = {
    "0_george_0": ("fsdd/recordings/0_george_0.wav", {}),
    "6_nicolas_3": ("fsdd/recordings/6_nicolas_3.wav", {}),
    "9_theo_7": ("fsdd/recordings/9_theo_7.wav", {}),
    "test_16k": ("plp_reference/htk/test.wav", {"frame_ms": 25, "coefficients": 13, "deltas": 0}),
}
TONE = 0.5 * np.sin(2 * np.pi * 440 * np.arange(8000) / 8000)


@pytest.mark.parametrize("name", REFERENCES)
def test_plp_matches_kaldi_with_the_same_bits_everywhere(name, data, hexagon):
    recording, settings = REFERENCES[name]
    signal = msense.read_signal(data / recording)
    plp = msense.PLP(signal.rate, **settings)
    frames = plp(signal.samples)
    expected = np.load(data / "plp_reference" / "kaldi" / f"{name}.npy")
    np.testing.assert_allclose(frames, expected, rtol=0, atol=1e-4)
    for level in msense.simd_levels():
        with msense.use_simd(level):
            assert plp(signal).tobytes() == frames.tobytes(), level
    with msense.convert(plp).on(hexagon) as model:
        assert model.run([signal])[0].tobytes() == frames.tobytes()


def test_a_wav_pcm_and_scaled_pcm_give_equal_features(tmp_path):
    pcm = (TONE * 32767).astype(np.int16)
    soundfile.write(tmp_path / "tone.wav", pcm, 8000)
    plp = msense.PLP(8000)
    for same in msense.read_signal(tmp_path / "tone.wav"), pcm / 32768, pcm.astype(">i2"):
        np.testing.assert_array_equal(plp(same), plp(pcm))


@pytest.mark.parametrize(
    "signal",
    [np.zeros(8000), np.full(8000, 0.3), TONE, TONE * (np.arange(8000) // 800 != 4), TONE * 1e-30],
)
def test_plp_is_finite_on_degenerate_signals(signal):
    frames = msense.PLP(8000)(signal)
    assert frames.shape == (98, 32)
    assert np.abs(frames).max() < 100


def test_less_than_a_frame_gives_no_frames():
    assert msense.PLP(8000)(TONE[:239]).shape == (0, 32)
    assert msense.PLP(8000)(TONE[:240]).shape == (1, 32)


def test_second_deltas_are_the_deltas_of_the_first(rng):
    frames = msense.PLP(8000, deltas=2)(rng.normal(0, 0.1, 4000))
    first = frames[:, 16:32]
    expected = (first[3:-1] - first[1:-3] + 2 * (first[4:] - first[:-4])) / 10
    np.testing.assert_allclose(frames[4:-4, 32:], expected[2:-2], atol=1e-5)


@pytest.mark.parametrize(
    "setting",
    [
        *({"rate": 0}, {"rate": "8000"}, {"frame_ms": 0.01}, {"hop_ms": -1}, {"order": 24}),
        *({"coefficients": 0}, {"coefficients": 1.5}, {"bands": 200}, {"high_hz": 4001}),
        *({"low_hz": 4000}, {"preemphasis": 2}, {"lifter": np.nan}, {"deltas": 3}, {"deltas": -1}),
    ],
    ids=str,
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        msense.PLP(**setting)(TONE)


def test_plp_refuses_stereo_and_another_rate():
    with pytest.raises(ValueError, match="1 channel, not 2"):
        msense.PLP(8000)(np.ones((800, 2)))
    with pytest.raises(ValueError, match="signal is sampled at 16000 Hz"):
        msense.PLP(8000)(msense.Signal(TONE, 16000))


def test_the_gate_keeps_sound_and_its_hold_time_whatever_the_offset():
    signal = np.r_[np.zeros(800), TONE[:800], np.zeros(1600), TONE[:30]].astype(np.float32) + 0.25
    kept = msense.SilenceGate(8000, hold_ms=20)(signal)
    np.testing.assert_array_equal(kept, np.r_[signal[800:1760], signal[-30:]])


@pytest.fixture(scope="module")
def speech(data):
    return msense.read_signal(data / "emodb" / "angry" / "03a01Wa.flac").samples


def test_htk_plp_matches_htk(data):
    folder = data / "plp_reference" / "htk"
    expected = np.fromfile(folder / "test.wav.plp_htk.1", ">f4", offset=12).reshape(-1, 39)
    plp = msense.PLP(16000, style="htk", bands=23, preemphasis=0, deltas=2)
    np.testing.assert_allclose(
        plp(msense.read_signal(folder / "test.wav")), expected, rtol=0, atol=1e-4
    )


@pytest.mark.parametrize("rasta", [False, True])
def test_bark_plp_follows_its_definition(speech, rasta):
    frames = librosa.util.frame(speech.astype(float) * 32768, frame_length=400, hop_length=160).T
    power = np.abs(np.fft.rfft(frames * np.hanning(402)[1:-1], 512)) ** 2 + 400
    barks = 6 * np.arcsinh(np.fft.rfftfreq(512, 1 / 16000) / 600)
    centres = np.linspace(0, barks[-1], 21)
    offsets = barks[:, None] - centres
    bands = power @ 10 ** np.minimum(0, np.minimum(offsets + 0.5, -2.5 * (offsets - 0.5)))
    if rasta:
        slopes = scipy.signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], 1, np.log(bands), axis=0)
        slopes[:4] = 0
        bands = np.exp(scipy.signal.lfilter([1], [1, -0.94], slopes, axis=0))
    square = (600 * np.sinh(centres / 6)) ** 2
    loudness = (
        bands * (square / (square + 1.6e5)) ** 2 * (square + 1.44e6) / (square + 9.61e6)
    ) ** 0.33
    expected = []
    for r in np.fft.irfft(np.pad(loudness[:, 1:-1], ((0, 0), (1, 1)), "edge")):
        a = scipy.linalg.solve_toeplitz(r[:8], r[1:9])
        model = (r[0] - a @ r[1:9]) / np.abs(np.fft.rfft(np.r_[1, -a], 4096)) ** 2
        expected.append(np.fft.irfft(np.log(model))[:9] * np.r_[1, np.arange(1, 9) ** 0.6])
    np.testing.assert_allclose(
        msense.PLP(16000, style="bark", rasta=rasta)(speech), expected, atol=1e-4
    )


def test_rasta_removes_the_microphone(speech):
    muffled = scipy.signal.lfilter([1, 0.8], 1, speech)
    plain, rasta = (msense.PLP(16000, style="bark", rasta=choice) for choice in (False, True))
    assert (
        np.abs(rasta(muffled) - rasta(speech)).mean()
        < np.abs(plain(muffled) - plain(speech)).mean() / 5
    )


@pytest.mark.parametrize(("bands", "low", "high"), [(40, 0, None), (23, 300, 3400)])
def test_log_mel_and_mfcc_match_librosa(speech, bands, low, high):
    power = librosa.feature.melspectrogram(
        y=speech.astype(float),
        sr=16000,
        n_fft=400,
        hop_length=160,
        center=False,
        n_mels=bands,
        fmin=low,
        fmax=high,
    )
    decibels = librosa.power_to_db(power, top_db=None)
    settings = {"bands": bands, "low_hz": low, "high_hz": high}
    np.testing.assert_allclose(msense.LogMel(16000, **settings)(speech), decibels.T, atol=2e-3)
    np.testing.assert_allclose(
        msense.MFCC(16000, **settings)(speech),
        librosa.feature.mfcc(S=decibels, n_mfcc=13).T,
        atol=2e-3,
    )


@pytest.mark.parametrize("hz", [61, 110, 233.3, 480])
def test_pitch_finds_a_missing_fundamental(hz):
    harmonics = np.sin(2 * np.pi * np.outer(np.arange(4000) / 16000, hz * np.arange(2, 6))).sum(
        axis=1
    )
    pitch, aperiodicity = msense.Pitch(16000)(harmonics / 5 + 0.1).T
    np.testing.assert_allclose(pitch, hz, rtol=2e-3)
    assert aperiodicity.max() < 0.05


def test_pitch_agrees_with_librosa_where_speech_is_voiced(speech, rng):
    pitch, aperiodicity = msense.Pitch(16000)(speech).T
    expected = librosa.yin(
        speech,
        sr=16000,
        fmin=60,
        fmax=500,
        frame_length=640,
        hop_length=160,
        center=False,
        trough_threshold=0.15,
    )
    voiced = aperiodicity < 0.15
    assert voiced.sum() > 20
    assert np.mean(np.abs(pitch / expected - 1)[voiced] < 0.01) > 0.95
    assert msense.Pitch(16000)(rng.normal(0, 0.1, 8000))[:, 1].min() > 0.5


def test_zero_crossings_match_librosa(speech):
    expected = librosa.feature.zero_crossing_rate(
        speech, frame_length=400, hop_length=160, center=False
    )
    np.testing.assert_allclose(msense.ZeroCrossings(16000)(speech), expected.T, atol=1e-7)


def test_loudest_keeps_its_range_and_measures_from_the_peak():
    frames = np.c_[np.log([1, 1e4, 11, 9, 100]), np.arange(5)]
    np.testing.assert_allclose(
        msense.Loudest(30)(frames), np.c_[np.log([1, 11e-4, 0.01]), [1, 2, 4]], atol=1e-6
    )

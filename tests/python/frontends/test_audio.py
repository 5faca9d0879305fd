import numpy as np
import pytest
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

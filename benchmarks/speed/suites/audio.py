"""Front ends for sound."""

from collections.abc import Iterator
from functools import partial

import kaldi_native_fbank as knf
import librosa
import numpy as np
from benchmarks.speed.harness import Case, close_to
from benchmarks.speed.problems import noise
from spafe.features.rplp import rplp

import msense


def kaldi_mfcc(samples: np.ndarray, rate: int, frame_ms: float, coefficients: int):
    options = knf.MfccOptions()
    options.frame_opts.samp_freq = rate
    options.frame_opts.frame_length_ms = frame_ms
    options.frame_opts.dither = 0
    options.num_ceps = coefficients
    waveform = (samples * 32768).tolist()

    def compute():
        mfcc = knf.OnlineMfcc(options)
        mfcc.accept_waveform(rate, waveform)
        mfcc.input_finished()
        return [mfcc.get_frame(i) for i in range(mfcc.num_frames_ready)]

    return compute


def plp(seconds: float, rate: int) -> Case:
    """No PLP installs from PyPI, so the rivals compute MFCC, which is less work, without deltas."""
    x = noise(int(seconds * rate))
    front_end = msense.PLP(rate)
    frame = int(0.03 * rate)
    sizes = {"n_fft": 1 << frame.bit_length(), "win_length": frame, "hop_length": rate // 100}
    rivals = {
        "librosa MFCC": lambda: librosa.feature.mfcc(y=x, sr=rate, n_mfcc=16, n_mels=23, **sizes),
        "kaldi-native-fbank MFCC": kaldi_mfcc(x, rate, 30, 16),
    }
    return Case(
        f"PLP of {seconds:g} s at {rate:,} Hz", 8, lambda: front_end(x), {}, close_to(0), rivals
    )


def beside_librosa() -> Iterator[Case]:
    x = noise(80000)
    framing = {"n_fft": 400, "hop_length": 160, "center": False}
    filters = librosa.filters.mel(sr=16000, n_fft=400, n_mels=40)
    sizes = {"length": 400, "hop": 160}

    def log_mel():
        return librosa.power_to_db(filters @ np.abs(librosa.stft(x, **framing)) ** 2, top_db=None)

    def shape():
        S = np.abs(librosa.stft(x, **framing))
        centroid = librosa.feature.spectral_centroid(S=S, sr=16000)
        return centroid, librosa.feature.spectral_bandwidth(S=S, sr=16000, centroid=centroid)

    def crossings():
        return librosa.feature.zero_crossing_rate(x, frame_length=400, hop_length=160, center=False)

    def yin():
        return librosa.yin(
            x, sr=16000, fmin=60, fmax=500, frame_length=640, hop_length=160, center=False
        )

    kaldi = {"kaldi-native-fbank MFCC": kaldi_mfcc(x, 16000, 25, 13)}
    for name, front_end, peer, rivals in [
        ("STFT", msense.STFT(16000, **sizes), lambda: librosa.stft(x, **framing).T, {}),
        ("log-mel", msense.LogMel(16000), lambda: log_mel().T, {}),
        ("MFCC", msense.MFCC(16000), lambda: librosa.feature.mfcc(S=log_mel(), n_mfcc=13).T, kaldi),
        ("zero crossings", msense.ZeroCrossings(16000), crossings, {}),
        (
            "spectral shape",
            msense.SpectralShape(16000, **sizes),
            None,
            {"librosa, 2 of the 6": shape},
        ),
        ("pitch", msense.Pitch(16000), None, {"librosa": yin}),
        ("HTK PLP", msense.PLP(16000, style="htk"), None, kaldi | {"librosa log-mel": log_mel}),
        (
            "RASTA-PLP",
            msense.PLP(16000, style="bark", rasta=True),
            None,
            {"spafe": partial(rplp, x, 16000), "librosa log-mel": log_mel},
        ),
    ]:
        peers = {"librosa": peer} if peer else {}
        yield Case(
            f"{name} of 5 s at 16,000 Hz", 2, partial(front_end, x), peers, close_to(1e-4), rivals
        )


def cases() -> Iterator[Case]:
    yield from (plp(5, 8000), plp(0.4, 8000), plp(60, 44100))
    yield from beside_librosa()

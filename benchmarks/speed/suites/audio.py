"""Front ends for sound."""

from collections.abc import Iterator
from functools import partial

import librosa
import numpy as np
from benchmarks.speed import peers
from benchmarks.speed.harness import Case, close_to
from benchmarks.speed.machine import Work
from benchmarks.speed.problems import noise
from spafe.features.rplp import rplp

import msense


def kaldi_mfcc(samples: np.ndarray, *settings):
    return partial(peers.kaldi_mfcc(*settings), [(samples * 32768).tolist()])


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
    name = f"PLP of {seconds:g} s at {rate:,} Hz"
    return Case(name, 8, partial(front_end, x), rivals=rivals, work=Work.of(front_end, [x]))


def beside_kaldi() -> Case:
    """So many clips that starting Kaldi's two programs counts for little."""
    X = np.round(noise(100, 40000) * 32768).astype(np.int16)
    front_end, archive = msense.PLP(8000), peers.kaldi_archive(X, 8000)
    kaldi = {"Kaldi": partial(peers.kaldi_plp, archive, 8000)}
    name, work = "PLP of 100 clips of 5 s, as int16", Work.of(front_end, X / np.float32(32768))
    return Case(name, 8, partial(front_end.transform, X), kaldi, close_to(1e-4), work=work)


def log_mel_at_44100() -> Case:
    x, sizes = noise(441000), {"n_fft": 2048, "hop_length": 441, "center": False}
    front_end = msense.LogMel(44100, frame_ms=2048 / 44.1, bands=61)
    filters = librosa.filters.mel(sr=44100, n_fft=2048, n_mels=61)

    def log_mel():
        return librosa.power_to_db(filters @ np.abs(librosa.stft(x, **sizes)) ** 2, top_db=None).T

    name, work = "61 log-mel bands of 10 s at 44,100 Hz", Work.of(front_end, [x])
    return Case(name, 2, partial(front_end, x), {"librosa": log_mel}, close_to(1e-4), work=work)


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
        checked = {"librosa": peer} if peer else {}
        title, work = f"{name} of 5 s at 16,000 Hz", Work.of(front_end, [x])
        yield Case(title, 2, partial(front_end, x), checked, close_to(1e-4), rivals, work)


def cases() -> Iterator[Case]:
    yield from (plp(5, 8000), plp(0.4, 8000), plp(60, 44100))
    if peers.has_kaldi():
        yield beside_kaldi()
    yield from beside_librosa()
    yield log_mel_at_44100()

"""Front ends."""

from collections.abc import Iterator

import kaldi_native_fbank as knf
import librosa
import numpy as np
import scipy.fft
import soxr
from benchmarks.speed.harness import Case, close_to

import msense

rng = np.random.default_rng(0)


def noise(*shape: int) -> np.ndarray:
    return rng.normal(0, 0.1, shape).astype(np.float32)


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


def summary(rows: int, columns: int) -> Case:
    x = noise(rows, columns)
    front_end = msense.Summary()

    def with_numpy():
        """One sort serves all five order statistics, which beats np.percentile."""
        ordered = np.sort(x.T, axis=1)
        positions = (rows - 1) * np.array([0.5, 0, 1, 0.25, 0.75])
        below = ordered[:, positions.astype(int)]
        above = ordered[:, np.ceil(positions).astype(int)]
        quantiles = (below + (above - below) * (positions % 1)).T
        return np.vstack([x.mean(axis=0), quantiles[0], x.std(axis=0), quantiles[1:]])

    def with_percentile():
        quantiles = np.percentile(x, [50, 0, 100, 25, 75], axis=0)
        return np.vstack([x.mean(axis=0), quantiles[0], x.std(axis=0), quantiles[1:]])

    peers = {"NumPy, one sort": with_numpy, "NumPy percentile": with_percentile}
    return Case(
        f"7 statistics of {rows:,} x {columns}", 8, lambda: front_end(x), peers, close_to(1e-5)
    )


def fft(rows: int, length: int, target: float) -> Case:
    x = noise(rows, length)
    peers = {"SciPy": lambda: scipy.fft.rfft(x), "NumPy": lambda: np.fft.rfft(x)}
    return Case(
        f"real FFT, {rows} x {length:,}", target, lambda: msense.rfft(x), peers, close_to(1e-5)
    )


def resample(rate: int, to: int) -> Case:
    x = noise(5 * rate)
    front_end = msense.Resample(rate, to)
    rivals = {"soxr": lambda: soxr.resample(x, rate, to)}
    return Case(
        f"resampling 5 s, {rate:,} to {to:,} Hz", 2, lambda: front_end(x), {}, close_to(0), rivals
    )


def cases() -> Iterator[Case]:
    yield from (plp(5, 8000), plp(0.4, 8000), plp(60, 44100))
    yield from (summary(500, 32), summary(41, 13), summary(6000, 39))
    yield from (fft(500, 256, 3), fft(77, 400, 2), fft(64, 1009, 2), fft(1, 4096, 1))
    yield from (resample(16000, 8000), resample(44100, 16000))

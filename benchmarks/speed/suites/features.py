"""Front ends for any signal."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import scipy.fft
import soxr
from benchmarks.speed import peers
from benchmarks.speed.harness import Case, close_to
from benchmarks.speed.machine import Work
from benchmarks.speed.problems import noise
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import correlate1d

import msense


def summary(rows: int, columns: int) -> Case:
    x = noise(rows, columns)
    front_end = msense.Summary()
    numpy, work = {"NumPy": partial(peers.summary, x)}, Work.of(front_end, [x])
    name = f"7 statistics of {rows:,} x {columns}"
    return Case(name, 8, partial(front_end, x), numpy, close_to(1e-5), work=work)


def fft(rows: int, length: int, target: float) -> Case:
    x = noise(rows, length)
    others = {"SciPy": partial(scipy.fft.rfft, x), "NumPy": partial(np.fft.rfft, x)}
    name, work = f"real FFT, {rows} x {length:,}", Work.of_fft(rows, length)
    return Case(name, target, partial(msense.rfft, x), others, close_to(1e-5), work=work)


def resample(rate: int, to: int) -> Case:
    x = noise(5 * rate)
    front_end = msense.Resample(rate, to)
    rivals = {"soxr": lambda: soxr.resample(x, rate, to)}
    name = f"resampling 5 s, {rate:,} to {to:,} Hz"
    return Case(name, 2, partial(front_end, x), rivals=rivals, work=Work.of(front_end, [x]))


def inverse_fft() -> Case:
    bins = scipy.fft.rfft(noise(500, 256))
    others = {"SciPy": partial(scipy.fft.irfft, bins), "NumPy": partial(np.fft.irfft, bins)}
    name, work = "inverse real FFT, 500 x 256", Work.of_fft(500, 256)
    return Case(name, 2, partial(msense.irfft, bins), others, close_to(1e-5), work=work)


def on_frames() -> Iterator[Case]:
    x = noise(500, 40)
    slope = np.float32([-0.2, -0.1, 0, 0.1, 0.2])

    def with_pandas():
        running = pd.DataFrame(x).expanding()
        return ((x - running.mean()) / running.std(ddof=0)).fillna(0)

    def stacked():
        return sliding_window_view(np.pad(x, ((30, 10), (0, 0)), "edge"), (41, 40)).copy()

    for name, front_end, peer, call in [
        (
            "deltas",
            msense.Deltas(),
            "SciPy",
            lambda: np.hstack([x, correlate1d(x, slope, 0, mode="nearest")]),
        ),
        ("running normalisation", msense.Normalize(500), "pandas", with_pandas),
        ("context of 41 rows", msense.Context(30, 10), "NumPy", stacked),
        (
            "windows of 50 every 10",
            msense.Windows(1, 50, 10),
            "NumPy",
            lambda: sliding_window_view(x, (50, 40))[::10].copy(),
        ),
    ]:
        copies = peer == "NumPy"  # and so runs at the speed of memory
        yield Case(
            f"{name}, 500 x 40",
            1 if copies else 2,
            partial(front_end, x),
            {peer: call},
            close_to(1e-4),
            work=Work.of(front_end, [x]),
        )


def cases() -> Iterator[Case]:
    yield from (summary(500, 32), summary(41, 13), summary(6000, 39))
    yield from (fft(500, 256, 3), fft(77, 400, 2), fft(64, 1009, 2), fft(1, 4096, 1))
    yield from (resample(16000, 8000), resample(44100, 16000))
    yield inverse_fft()
    yield from on_frames()

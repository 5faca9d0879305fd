"""Front ends for EEG and motion. Peers get float32 with time as the last axis, which suits them."""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import scipy.fft
import tsfel
from benchmarks.speed import problems
from benchmarks.speed.harness import Case, close_to, plural
from benchmarks.speed.machine import Work
from scipy import signal, stats

import msense

warnings.simplefilter("ignore")


def eeg(rows: int, channels: int, everything: bool) -> Iterator[Case]:
    x = problems.noise(rows, channels)
    by_channel = np.ascontiguousarray(x.T)
    sos = signal.butter(4, [0.5, 45], "bandpass", fs=256, output="sos").astype(np.float32)
    notches = np.float32([np.concatenate(signal.iirnotch(50 * k, 30 * k, fs=256)) for k in (1, 2)])
    taps = signal.firwin(129, 40, fs=256).astype(np.float32)

    def welch():
        return signal.welch(by_channel, 256, nperseg=256)[1].T

    def band_powers():
        density = welch()
        return [density[low:high].sum(axis=0) for low, high in pairwise([1, 4, 8, 13, 30, 45])]

    def hjorth():
        steps = np.diff(by_channel)
        variances = [part.var(axis=1) for part in (by_channel, steps, np.diff(steps))]
        mobility = np.sqrt(variances[1] / variances[0])
        return [variances[0], mobility, np.sqrt(variances[2] / variances[1]) / mobility]

    work = [
        (
            "band-pass of 4 sections",
            {1: 1, 3: 2}.get(channels, 6),
            msense.Butterworth(256, 0.5, 45),
            "SciPy",
            lambda: signal.sosfilt(sos, by_channel).T,
        ),
        ("band powers", 10, msense.BandPower(256), "SciPy", band_powers),
        (
            "zero-phase band-pass",
            2,
            msense.Butterworth(256, 0.5, 45, zero_phase=True),
            "SciPy",
            lambda: signal.sosfiltfilt(sos, by_channel).T,
        ),
        (
            "2 notches",
            2,
            msense.Notch(256, harmonics=2),
            "SciPy",
            lambda: signal.sosfilt(notches, by_channel).T,
        ),
        (
            "FIR of 129 taps",
            2,
            msense.FIR(256, high=40, taps=129),
            "SciPy, overlap-add",
            lambda: signal.oaconvolve(by_channel, taps[None], axes=1)[:, :rows].T,
        ),
        ("Welch", 2, msense.Welch(256), "SciPy", welch),
        (
            "re-referencing",
            1,
            msense.Reference(),
            "NumPy",
            lambda: (by_channel - by_channel.mean(axis=0)).T,
        ),
        ("Hjorth parameters", 2, msense.Hjorth(), "NumPy", hjorth),
        (
            "correlations",
            2,
            msense.Correlation(),
            "NumPy",
            lambda: np.corrcoef(by_channel, dtype=np.float32)[np.triu_indices(channels, 1)],
        ),
    ]
    for name, target, front_end, peer, call in work if everything else work[:2]:
        yield Case(
            f"{name}, {rows:,} x {channels}",
            target,
            partial(front_end, x),
            {peer: call},
            close_to(2e-3),
            work=Work.of(front_end, [x]),
        )


def basic_with_numpy(x: np.ndarray) -> np.ndarray:
    """For windows x axes x time."""
    ordered = np.sort(x)
    positions = (x.shape[-1] - 1) * np.array([0.5, 0, 1, 0.25, 0.75])
    below, above = (ordered[..., side(positions).astype(int)] for side in (np.floor, np.ceil))
    median, *others = np.moveaxis(below + (above - below) * (positions % 1), -1, 0)
    mean, deviation = x.mean(axis=-1, keepdims=True), x.std(axis=-1, keepdims=True)
    unit = (x - mean) / deviation
    correlations = (unit @ unit.transpose(0, 2, 1))[:, *np.triu_indices(x.shape[1], 1)] / x.shape[
        -1
    ]
    return np.hstack([mean[..., 0], median, deviation[..., 0], *others, correlations])


def rich_with_numpy(axes: np.ndarray, rate: int) -> list[np.ndarray]:
    """The same kinds of feature as msense's rich set, for windows x axes x time."""
    lengths = np.linalg.norm(axes.reshape(len(axes), -1, 3, axes.shape[-1]), axis=2)
    x = np.concatenate([axes, lengths], axis=1)
    centred = x - x.mean(axis=-1, keepdims=True)
    squares, steps = centred * centred, np.diff(x)
    segments = np.lib.stride_tricks.sliding_window_view(x, rate, axis=-1)[:, :, :: rate // 2]
    tapered = (segments - segments.mean(axis=-1, keepdims=True)) * msense.window("hann", rate)
    power = (np.abs(scipy.fft.rfft(tapered, 2 * rate)) ** 2).mean(axis=2)
    logs, magnitude, bins = np.log(power), np.sqrt(power), np.arange(rate + 1, dtype=np.float32)
    return [
        basic_with_numpy(x),
        *(np.vecdot(squares, other) for other in (centred, squares)),
        *(
            np.abs(steps).mean(-1),
            steps.var(-1),
            np.diff(steps).var(-1),
            np.diff(centred < 0).mean(-1),
        ),
        *(
            np.vecdot(centred[..., lag:], centred[..., :-lag])
            for lag in rate // np.array([8, 4, 2, 1])
        ),
        *(np.log(np.add.reduceat(power, [1, 2, 3, 6, 12, 24], axis=-1)), power.argmax(-1)),
        *(
            magnitude @ bins,
            magnitude @ bins**2,
            magnitude.cumsum(-1),
            logs.mean(-1),
            np.vecdot(power, logs),
        ),
    ]


def motion(windows: int, rate: int, axes: int) -> Iterator[Case]:
    X = problems.noise(windows, 4 * rate, axes)
    by_axis = np.ascontiguousarray(X.transpose(0, 2, 1))
    size = f"{plural(windows, 'window')} of {4 * rate} x {axes}"
    basic, rich = msense.Motion(rate, "basic"), msense.Motion(rate)
    yield Case(
        f"basic motion features, {size}",
        10,
        partial(basic.transform, X),
        {"NumPy": partial(basic_with_numpy, by_axis)},
        close_to(1e-4),
        work=Work.of(basic, X),
    )

    rivals = {"NumPy": partial(rich_with_numpy, by_axis, rate)}
    if windows == 1:
        config = tsfel.get_features_by_domain(["statistical", "temporal"])
        rivals["TSFEL"] = partial(
            tsfel.time_series_features_extractor, config, X[0], fs=rate, verbose=0, n_jobs=None
        )
    yield Case(
        f"rich motion features, {size}",
        10,
        partial(rich.transform, X),
        rivals=rivals,
        work=Work.of(rich, X),
    )


def selection() -> Case:
    X, y, *_ = problems.classification(1000, 2000, 2)

    def with_scipy():
        test = stats.ttest_ind(X[y == 0], X[y == 1], equal_var=False)
        ranked = np.argsort(-np.abs(test.statistic))[: np.sum(test.pvalue <= 0.05)]
        related, kept = np.abs(np.corrcoef(X[:, ranked].T)) > 0.9, []
        for i in range(len(ranked)):
            kept += [] if related[i, kept].any() else [i]
        return np.isin(np.arange(X.shape[1]), ranked[kept])

    def ours():
        return msense.SelectFeatures().fit(X, y).get_support()

    return Case(
        "selecting features, 1,000 x 2,000",
        2,
        ours,
        {"SciPy": with_scipy},
    )


def cases() -> Iterator[Case]:
    yield from eeg(15360, 64, everything=True)
    yield from eeg(15360, 1, everything=False)
    yield from eeg(15360, 3, everything=False)
    yield from eeg(1000, 14, everything=False)
    yield from motion(1, 32, 3)
    yield from motion(1000, 32, 3)
    yield from motion(300, 50, 12)
    yield selection()

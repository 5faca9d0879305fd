"""Reading files. msense also finds the layout, checks every value and works out the rate."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import soundfile
from benchmarks.speed import problems
from benchmarks.speed.harness import Case, close_to

import msense

AXES = ["ax", "ay", "az", "gx", "gy", "gz"]


def _reading(name: str, path: Path, peer: str, read) -> Case:
    others = {peer: partial(read, path)}
    return Case(
        name, 1, lambda: msense.read_signal(path).samples, others, close_to(1e-6), narrow=False
    )


def _samples_of(path: Path, **options) -> np.ndarray:
    return pd.read_csv(path, **options)[AXES].to_numpy(np.float32)


def logs(folder: Path) -> Iterator[Case]:
    rows, path = 300_000, folder / "log.csv"
    log = pd.DataFrame(problems.noise(rows, 6).astype(float).round(5), columns=AXES)
    log.insert(0, "time", 1_700_000_000_000 + 10 * np.arange(rows))
    for count in 1000, rows:
        log[:count].to_csv(path, index=False)
        yield _reading(f"CSV log, {count:,} x 7", path, "pandas", _samples_of)

    log.assign(time=pd.to_datetime(log.time, unit="ms")).to_csv(
        path, index=False, lineterminator="\r\n"
    )
    dated = partial(_samples_of, parse_dates=["time"])
    yield _reading(f"CSV log with dates and CRLF, {rows:,} x 7", path, "pandas", dated)

    runs = np.arange(rows) * 30 // rows
    log.assign(label=np.array(["walk", "run", "sit"])[runs % 3], person=runs // 3).to_csv(
        path, index=False
    )

    def by_run():
        runs = pd.read_csv(path).groupby(["person", "label"], sort=False)
        return [run[AXES].to_numpy(np.float32) for _, run in runs]

    name = f"CSV data set, {rows:,} x 9"
    yield Case(
        name,
        1,
        lambda: msense.load_dataset(path).X,
        {"pandas": by_run},
        close_to(1e-6),
        narrow=False,
    )


def sounds(folder: Path) -> Iterator[Case]:
    def read(path: Path) -> np.ndarray:
        return soundfile.read(path, dtype="float32")[0]

    for kind, seconds, rate, channels in (
        ("WAV", 1, 16000, 1),
        ("WAV", 60, 44100, 2),
        ("FLAC", 10, 16000, 1),
    ):
        path = folder / f"sound.{kind.lower()}"
        soundfile.write(path, problems.noise(seconds * rate, channels), rate)
        name = f"{kind}, {seconds} s x {channels} at {rate:,} Hz"
        yield _reading(name, path, "soundfile", read)


def recording(folder: Path) -> Case:
    path = folder / "eeg.edf"
    channels = [
        edfio.EdfSignal(x.astype(float), 256, label=f"E{i}")
        for i, x in enumerate(problems.noise(64, 256 * 300))
    ]
    edfio.Edf(channels).write(path)

    def read(path: Path) -> np.ndarray:
        return np.array([one.data for one in edfio.read_edf(path).signals], np.float32).T

    return _reading("EDF, 300 s x 64 at 256 Hz", path, "edfio", read)


def cases() -> Iterator[Case]:
    # pandas would otherwise share a large file among all cores.
    with tempfile.TemporaryDirectory() as name, pd.option_context("mode.max_threads", 1):
        folder = Path(name)
        yield from logs(folder)
        yield from sounds(folder)
        yield recording(folder)

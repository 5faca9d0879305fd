"""Figures with limits of their own: counts, start-up, memory, and growth with the data."""

import ctypes
import re
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from benchmarks import counts
from benchmarks.speed import problems
from benchmarks.speed.harness import Bound, Call, cpu_time
from benchmarks.speed.machine import DATA
from benchmarks.speed.programs import python
from sklearn.pipeline import make_pipeline

import msense

_PEAK = "import re; print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"


def _least_seconds(call: Call, repeats: int = 3) -> float:
    return min(timeit.repeat(call, timer=cpu_time, number=1, repeat=repeats))


def _status_mb(name: str) -> float:
    return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _cost(call: Call) -> tuple[float, float]:
    """The seconds that it takes, and the megabytes that it adds to the process at its peak."""
    ctypes.CDLL(None).malloc_trim(0)  # or it could use freed memory unseen
    Path("/proc/self/clear_refs").write_text("5")  # which resets the peak
    before = _status_mb("VmRSS")
    seconds = _least_seconds(call, 1)
    megabytes = _status_mb("VmHWM") - before
    return seconds if seconds > 1 else _least_seconds(call), megabytes


def counted() -> Iterator[Bound]:
    for work, target, unit in [
        ("float DNN", "hexagon", "packets"),
        ("int8 DNN", "hexagon", "packets"),
        ("PLP frame", "hexagon", "packets"),
        ("PLP frame", "cortex-m4", "instructions"),
    ]:
        count, most = counts.count(work, target), counts.LIMITS[work, target]
        yield Bound(f"{work} on `{target}`", count, most, unit, "counted")


def start_up(folder: Path) -> Bound:
    clips, path = problems.noise(10, 8000), folder / "model.msense"
    steps = msense.PLP(8000), msense.Summary(), msense.DNNClassifier(epochs=1)
    msense.convert(make_pipeline(*steps).fit(clips, np.arange(10) % 2)).save(path)
    script = "import sys, msense; msense.load(sys.argv[1]).predict([[0.1, -0.1] * 4000])"
    seconds = _least_seconds(partial(python, "-c", script, path), 5)
    return Bound("starting Python, loading a model and one prediction", seconds, 0.2, "s")


def comparing(name: str) -> Bound:
    """More cores take more memory, so it is told that there are 16."""
    cores = "import joblib; joblib.cpu_count = lambda: 16"
    script = f"import sys, msense.cli; assert not msense.cli.main(sys.argv[1:]); {_PEAK}"
    printed = python("-c", f"{cores}; {script}", "compare", DATA / name)
    megabytes = int(printed.split()[-1]) * 1024 / 1e6
    return Bound(f"memory of `msense compare {name}`, as on 16 cores", megabytes, 1000, "MB")


def streaming() -> Bound:
    stream, second = msense.PLP(16000).stream(), problems.noise(16000)

    def push(seconds: int) -> None:
        for _ in range(seconds):
            stream.push(second)

    push(10)
    return Bound("memory that a stream gains in 3 hours", _cost(partial(push, 10800))[1], 1, "MB")


def growth(name: str, job: Callable[[int], Call], usual: int, most_time: float) -> Iterator[Bound]:
    """Memory may grow in proportion, and time by what the method needs, with half as much again
    for data that no longer fits the caches."""
    small, large = _cost(job(usual)), _cost(job(10 * usual))
    title = f"{name}, {usual:,} to {10 * usual:,}"
    yield Bound(f"time of {title}", large[0] / small[0], 1.5 * most_time, "x")
    yield Bound(f"memory of {title}", large[1] / small[1], 11, "x")


def training(estimator: Any, width: int = 224) -> Callable[[int], Call]:
    return lambda rows: partial(estimator.fit, *problems.classification(rows, width, 5)[:2])


def large_svm() -> Bound:
    X, y, *_ = problems.classification(50000, 24, 2)
    svm = msense.SVMClassifier(cache_mb=16)
    name = "memory of training an SVM on 50,000 x 24, with a cache of 16 MB"
    return Bound(name, _cost(partial(svm.fit, X, y))[1], 16 + 4 * X.nbytes / 2**20, "MB")


def cases() -> Iterator[Bound]:
    yield from counted()
    with tempfile.TemporaryDirectory() as folder:
        yield start_up(Path(folder))
    yield streaming()
    yield large_svm()
    if DATA.is_dir():
        yield from map(comparing, ["daily_sports.npz", "speech_commands/keywords.csv"])

    def plp(clips: int) -> Call:
        return partial(msense.PLP(8000).transform, problems.noise(clips, 40000))

    yield from growth("PLP of clips", plp, 100, 10)
    yield from growth(
        "training a DNN on rows", training(msense.DNNClassifier(epochs=3, patience=0)), 3000, 10
    )
    gmm = msense.GMMClassifier(32, iterations=10, tolerance=0)
    yield from growth("training a GMM on rows", training(gmm, 32), 20000, 10)
    yield from growth(
        "training a forest on rows", training(msense.ForestClassifier(10)), 3000, 13
    )  # n log n
    yield from growth("training an SVM on rows", training(msense.SVMClassifier(), 61), 3000, 100)

"""The C interface, by the Google Benchmark program in native/.

It needs `apt install libbenchmark-dev libfftw3-dev`.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import problems
from benchmarks.speed.harness import ROUND_SECONDS, ROUNDS, Timing
from benchmarks.speed.machine import BUILD, Work

import msense


def _program() -> Path:
    source, folder = Path(__file__).parents[1] / "native", BUILD / "native"
    for arguments in (source, "-B", folder, "-DCMAKE_BUILD_TYPE=Release"), ("--build", folder):
        built = subprocess.run(["cmake", *arguments], stdout=subprocess.DEVNULL, stderr=sys.stderr)
        built.check_returncode()
    return folder / "msense-speed"


def _models() -> dict[str, tuple[msense.Model, int, int]]:
    """Each with the rows of its clip, and of each push."""
    X, y, *_ = problems.classification(3000, 224, 5)
    dnn = msense.convert(msense.DNNClassifier(epochs=2).fit(X, y))
    classifiers = {
        "DNN 224-128-128-128-5": dnn,
        "DNN 224-128-128-128-5, int8": msense.compress.quantize(dnn, X),
        "RBF SVM trained on 3,000 x 224": msense.convert(msense.SVMClassifier().fit(X, y)),
        "forest of 50 trees of depth 5": msense.convert(
            msense.ForestClassifier(50, max_depth=5).fit(X, y)
        ),
    }
    plp = msense.convert(msense.PLP(8000))
    band_pass = msense.convert(msense.Butterworth(256, 0.5, 45).fit(problems.noise(1, 9, 64)))
    models = {
        "PLP of 5 s at 8,000 Hz": (plp, 40000, 40000),
        "PLP of 5 s at 8,000 Hz, in chunks of 20 ms": (plp, 40000, 160),
        "band-pass of 4 sections, 15,360 x 64": (band_pass, 15360, 15360),
    }
    for name, model in classifiers.items():
        models |= {f"{name}, 1 row": (model, 1, 1), f"{name}, 1,024 rows": (model, 1024, 1024)}
    return models


def cases() -> Iterator[Timing]:
    """Times are CPU times, which for one thread on a quiet machine are the wall clock's."""
    command = [_program(), "--benchmark_format=json", "--benchmark_enable_random_interleaving"]
    command += [f"--benchmark_repetitions={ROUNDS}", f"--benchmark_min_time={ROUND_SECONDS}"]
    work = {}
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, (model, rows, chunk)) in enumerate(_models().items()):
            model.save(path := Path(folder) / f"{number}.msense")
            command += [name, path, str(rows), str(chunk)]
            X = problems.noise(rows, model.width)
            work[name] = Work.of(model, X if model.takes_rows else [X])
        runs = json.loads(subprocess.check_output(command))["benchmarks"]

    seconds = defaultdict(lambda: defaultdict(list))
    for run in sorted(runs, key=lambda run: run["family_index"]):
        if run["run_type"] == "iteration":
            name, contender = run["run_name"].split("|")
            seconds[name][contender].append(run["cpu_time"] * 1e-9)
    for name, times in seconds.items():
        target = None
        if "FFTW" in times:
            rows, length = map(int, name.removeprefix("real FFT,").split("x"))
            work[name], target = Work.of_fft(rows, length), 2 if rows > 1 else 1
        least = work[name].least_seconds() if name in work else None
        yield Timing(name, target, dict(times), least_seconds=least)

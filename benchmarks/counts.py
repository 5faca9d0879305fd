"""Instructions or packets on each emulated board, beside the limits that they must hold.

    python -m benchmarks.counts [DATA_FOLDER]

Counts repeat exactly on any machine. The folder adds MLPerf Tiny's keyword model.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import msense
from msense.targets import TARGETS

Work = tuple[msense.Model, Any, int]  # with its input, and the frames or rows in that


def _plp() -> Work:
    samples = np.random.default_rng(0).normal(0, 0.1, 40_000)
    model = msense.convert(msense.PLP(8000))
    return model, [samples], len(model.run([samples])[0])


@cache
def _dnn(int8: bool) -> Work:
    """224-128-128-128-5, from the scaling of its input to its softmax."""
    rows = np.random.default_rng(0).normal(3, 2, (100, 224))
    model = msense.convert(msense.DNNClassifier(epochs=2).fit(rows, np.arange(100) % 5))
    return msense.compress.quantize(model, rows) if int8 else model, rows[:4], 4


def _keywords(folder: Path) -> Work:
    model = msense.convert(folder / "mlperf_tiny" / "kws_ref_model.tflite")
    return model, np.random.default_rng(0).normal(0, 9, (1, model.width)), 1


WORK: dict[str, Callable[[], Work]] = {
    "PLP frame": _plp,
    "float DNN": partial(_dnn, False),
    "int8 DNN": partial(_dnn, True),
}

LIMITS = {
    ("PLP frame", "hexagon"): 7_000,
    ("PLP frame", "hexagon-scalar"): 7_000,
    ("PLP frame", "cortex-m4"): 20_000,
    ("PLP frame", "cortex-m55"): 13_000,
    ("float DNN", "hexagon"): 42_000,
    ("float DNN", "hexagon-scalar"): 42_000,
    ("float DNN", "cortex-m55"): 76_000,
    ("int8 DNN", "hexagon"): 2_500,
    ("int8 DNN", "hexagon-scalar"): 18_000,
    ("int8 DNN", "aarch64"): 23_000,
    ("int8 DNN", "cortex-m4"): 140_000,
    ("int8 DNN", "cortex-m55"): 35_000,
}


def count(work: str, target: str) -> int:
    model, X, units = WORK[work]()
    with model.on(replace(TARGETS[target], ram=None, flash=None)) as moved:
        return round(moved.profile(X).ticks.sum() / units)


def main(folder: str | None = None) -> None:
    if folder:
        WORK["int8 DS-CNN"] = partial(_keywords, Path(folder))
    print("| target |", " | ".join(WORK), "|")
    for name in (name for name, target in TARGETS.items() if target.board):
        cells = (
            f"{count(work, name):,}"
            + (f" (limit {LIMITS[work, name]:,})" if (work, name) in LIMITS else "")
            for work in WORK
        )
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

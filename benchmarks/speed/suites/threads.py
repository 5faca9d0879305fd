"""Two threads beside one, whose results they must equal."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from benchmarks.speed import problems
from benchmarks.speed.harness import Call, Case
from benchmarks.speed.machine import DATA

import msense
from msense.study import recipes


def _case(name: str, on: Callable[[int], Any]) -> Case:
    alone = {"one thread": partial(on, 1)}
    return Case(name, 1.7, partial(on, 2), alone, narrow=False, concurrent=True)


def _shared(name: str, call: Call) -> Case:
    def on(threads: int) -> Any:
        with msense.use_threads(threads):
            return call()

    return _case(name, on)


def _trained(estimator: Any, X: np.ndarray, y: Any) -> bytes:
    return estimator.fit(X, y).model_.to_bytes()


def comparison() -> Case:
    data, models = recipes.apply(msense.load_dataset(DATA / "emodb" / "index.csv"))

    def on(threads: int) -> list[Any]:
        report = msense.compare(models, data, n_jobs=threads, show_progress=False)
        return list(report.confusions.values())

    return _case("`compare` on emodb, with the default models", on)


def cases() -> Iterator[Case]:
    X, y, test, _ = problems.classification(3000, 224, 5)
    many = np.tile(test, (30, 1))
    for name, estimator, rows in [
        ("DNN", msense.DNNClassifier(epochs=1), many),
        ("RBF SVM", msense.SVMClassifier(), many[:4096]),
        ("forest", msense.ForestClassifier(), many[:10240]),
    ]:
        yield _shared(f"{name}, {len(rows):,} rows", partial(estimator.fit(X, y).predict, rows))
    clips, windows = problems.noise(300, 40000), problems.noise(10000, 128, 3)
    yield _shared("PLP of 300 clips of 5 s", partial(msense.PLP(8000).transform, clips))
    yield _shared(
        "motion features of 10,000 windows", partial(msense.Motion(32).transform, windows)
    )

    yield _shared("training a forest of 100", partial(_trained, msense.ForestClassifier(), X, y))
    gmm = msense.GMMClassifier(128, method="adapted", iterations=20, tolerance=0)
    frames = problems.frames(20000, 32).reshape(2, -1, 32)
    yield _shared("training a GMM of 128", partial(_trained, gmm, frames, [0, 1]))
    if DATA.is_dir():
        yield comparison()

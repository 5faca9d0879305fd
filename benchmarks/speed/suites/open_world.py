"""The Extreme Value Machine and FINCH, and an update beside naive retraining.

The EVM package joins in where it is installed, which takes two steps:
`pip install cython h5py; pip install --no-build-isolation --no-deps libmr EVM`.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from benchmarks.speed import problems
from benchmarks.speed.harness import Call, Case, close_to, plural
from benchmarks.speed.machine import Work
from scipy.spatial.distance import cosine
from sklearn.metrics import adjusted_rand_score

import msense
from msense import _native as native
from msense.open_world import Learner, finch
from msense.open_world.embedding import shifting
from msense.settings import configure

with warnings.catch_warnings(action="ignore"):  # about a package for approximate neighbours
    from finch import FINCH

TAIL = 50


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class NumpyEVM:
    """The same machine with whole-array operations, and one matrix product for all distances."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        X = unit(X)
        kept = []
        for label in np.unique(y):
            own = y == label
            distances = 1 - X[own] @ X.T
            margins = self.medians(np.partition(distances[:, ~own], TAIL, axis=1)[:, :TAIL])
            chosen = self.cover(distances[:, own] <= margins[:, None] / 2)
            kept.append((X[own][chosen], margins[chosen]))
        self.vectors, self.margins = map(np.concatenate, zip(*kept, strict=True))

    @staticmethod
    def medians(tails: np.ndarray) -> np.ndarray:
        largest = tails.max(axis=1)
        logs = np.log(tails / largest[:, None])
        shapes = 1.28 / logs.std(axis=1)
        for _ in range(5):
            weights = np.exp(shapes[:, None] * logs)
            mean, square = ((weights * x).sum(1) / weights.sum(1) for x in (logs, logs * logs))
            shapes += (logs.mean(1) + 1 / shapes - mean) / (square - mean * mean + shapes**-2)
        return largest * (np.log(2) * np.exp(shapes[:, None] * logs).mean(1)) ** (1 / shapes)

    @staticmethod
    def cover(covers: np.ndarray) -> list[int]:
        np.fill_diagonal(covers, True)
        gains, uncovered, chosen = covers.sum(axis=1), np.ones(len(covers), bool), []
        while gains[best := gains.argmax()] > 0:
            chosen.append(best)
            gains -= covers[:, covers[best] & uncovered].sum(axis=1)
            uncovered &= ~covers[best]
        return chosen

    def novelty(self, X: np.ndarray) -> np.ndarray:
        return ((1 - unit(X) @ self.vectors.T) / self.margins).min(axis=1)


def taught(X: np.ndarray, y: np.ndarray) -> Learner:
    config = native.learner_defaults(X.shape[1])
    learner = Learner(configure(config, vectors=len(X), tail=TAIL, average=False), "unknown")
    learner.teach(X, y, [str(label) for label in np.unique(y)])
    return learner


def packaged(X: np.ndarray, y: np.ndarray):
    from EVM import MultipleEVM

    machine = MultipleEVM(tailsize=TAIL, cover_threshold=0.5, distance_function=cosine)
    machine.train([X[y == label].astype(float) for label in np.unique(y)])
    return machine


def evm(rows: int, width: int, with_package: bool) -> Iterator[Case]:
    X, y, test, _ = problems.classification(rows, width, 8)
    size = f"{rows:,} x {width}"

    def same_novelty(ours: Learner, theirs: NumpyEVM) -> None:
        close_to(0.01)(ours.novelty(test), theirs.novelty(test))

    plain = NumpyEVM(X, y)
    model = taught(X, y).snapshot(shifting(np.zeros(width)))
    fit = partial(taught, X, y)
    yield Case(f"EVM fit, {size}", 2, fit, {"NumPy": lambda: NumpyEVM(X, y)}, same_novelty)
    for few in test[:1], test:
        yield Case(
            f"EVM of {size}, {plural(len(few))}",
            2 if len(few) > 1 or rows < 1000 else 1,  # a row of a large one waits for memory
            lambda few=few: model.run(few, "unknown_score"),
            {"NumPy": lambda few=few: plain.novelty(few)},
            close_to(0.01),
            work=Work.of(model, few),
        )
    if with_package and find_spec("EVM"):  # it shifts its Weibulls, so the results differ
        machine, few = packaged(X, y), test[:16]
        yield Case(
            f"EVM fit as in its package, {size}", 10, fit, rivals={"EVM": lambda: packaged(X, y)}
        )
        rivals = {"EVM": lambda: machine.max_probabilities(few)}
        yield Case(f"EVM of {size}, 16 rows", 10, lambda: model.predict(few), rivals=rivals)


def clustering(rows: int, width: int) -> Case:
    X = problems.frames(rows, width)

    def same_partitions(ours: np.ndarray, theirs: tuple) -> None:
        for own, other in zip(ours[:2], theirs[0].T, strict=False):
            assert adjusted_rand_score(own, other) > 0.99

    peers = {"finch-clust": lambda: FINCH(X, ensure_early_exit=False)}
    return Case(f"FINCH, {rows:,} x {width}", 2, lambda: finch(X), peers, same_partitions)


def update() -> Case:
    """Three labelled classes join nine, a row is classified, and they are forgotten again."""
    X, y, test, _ = problems.classification(1800, 224, 12)
    new = X[y >= 9], y[y >= 9]

    def updating(method: str) -> Call:
        classifier = msense.OpenWorldClassifier(method).fit(X[y < 9], y[y < 9])

        def call() -> None:
            classifier.partial_fit(*new).predict(test[:1])
            classifier.forget(9).forget(10).forget(11)

        return call

    rivals = {"naive retraining": updating("threshold")}
    return Case("an update, 450 rows onto 1,350 x 224", 20, updating("evm"), rivals=rivals)


def cases() -> Iterator[Case]:
    yield from evm(400, 64, with_package=True)
    yield from evm(5000, 224, with_package=False)  # which would take it many minutes
    for size in (400, 64), (3000, 16), (10000, 128):
        yield clustering(*size)
    yield update()

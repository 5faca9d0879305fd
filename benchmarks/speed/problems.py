"""Generated data, and the scikit-learn models that peers are made from."""

from functools import cache

import numpy as np
from sklearn.datasets import make_classification


@cache
def classification(rows: int, width: int, classes: int) -> tuple[np.ndarray, ...]:
    """Standardised training rows and labels, then 1,024 other rows and labels."""
    X, y = make_classification(
        rows + 1024,
        width,
        n_informative=min(width - 2, 30),
        n_classes=classes,
        class_sep=2,
        random_state=0,
    )
    X = ((X - X.mean(axis=0)) / X.std(axis=0)).astype(np.float32)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def frames(rows: int, width: int) -> np.ndarray:
    """Overlapping clusters, as the frames of speech are."""
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 0.7, (200, width))
    return (centres[rng.integers(200, size=rows)] + rng.normal(0, 0.7, (rows, width))).astype(
        np.float32
    )


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32)


def chunks(signal: np.ndarray, length: int) -> list[np.ndarray]:
    return np.split(signal, range(length, len(signal), length))

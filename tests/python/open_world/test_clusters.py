import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from msense.open_world import finch, herd


def finch_by_definition(X, metric):
    levels, labels, points = [], np.arange(len(X)), X
    while True:
        nearest = (cdist(points, points, metric) + np.diag([np.inf] * len(points))).argmin(axis=1)
        linked = (nearest[:, None] == np.arange(len(points))) | (nearest[:, None] == nearest)
        count, joined = connected_components(linked, directed=False)
        if count == 1:
            return levels or [joined]
        levels.append(labels := joined[labels])
        points = np.array([X[labels == cluster].mean(axis=0) for cluster in range(count)])


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("shape", [(2, 3), (33, 7), (700, 20)])
def test_finch_follows_its_definition(rng, metric, shape):
    X = rng.normal(size=shape) * rng.uniform(0.5, 2, (shape[0], 1))
    np.testing.assert_array_equal(finch(X, metric), finch_by_definition(X, metric))


def test_finch_is_not_upset_by_an_offset(rng):
    X = np.round(rng.normal(size=(200, 8)) * 64) / 64
    np.testing.assert_array_equal(
        finch(X + 20000, "euclidean"), finch_by_definition(X, "euclidean")
    )


@pytest.mark.parametrize("X", [[[1, 2]], np.zeros((50, 3)), np.ones((50, 3))])
def test_rows_that_are_all_alike_are_one_cluster(X):
    assert finch(X).tolist() == [[0] * len(X)]


@pytest.mark.parametrize(
    ("X", "cause"), [([1, 2], "rows x"), (np.ones((0, 2)), "from 1"), ([[np.nan]], "row 0")]
)
def test_finch_names_what_is_wrong(X, cause):
    with pytest.raises(ValueError, match=cause):
        finch(X)


def test_finch_needs_no_table_of_distances():
    """Which would take 3.6 GB here."""
    script = """
import numpy, re, msense.open_world
peak = lambda: int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
X = numpy.random.default_rng(0).normal(size=(30000, 8)).astype("f4")
before = peak()
assert len(msense.open_world.finch(X)) > 3
print(peak() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 10_000  # KB


def test_each_exemplar_brings_the_mean_nearest(rng):
    X = rng.normal(1, 1, (90, 6))
    unit, picked = X / np.linalg.norm(X, axis=1, keepdims=True), []
    for count in range(1, 21):
        misses = np.linalg.norm(
            (unit[picked].sum(axis=0) + unit) / count - unit.mean(axis=0), axis=1
        )
        misses[picked] = np.inf
        picked.append(misses.argmin())
    assert herd(X, 20).tolist() == picked
    assert sorted(herd(X, 1000)) == list(range(90))

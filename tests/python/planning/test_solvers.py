"""The C planners beside SciPy's exact solvers."""

import math

import numpy as np
import pytest
from benchmarks import workloads
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls

from msense import _native as native


@pytest.mark.parametrize("stages", [3, 8, 16])
def test_maui_equals_milp(stages):
    for seed in range(8):
        problem = workloads.tight_app(seed, stages)
        problem.stages["memory"] = np.random.default_rng(seed).uniform(0, 24e6 / stages, stages)
        least = workloads.placement_as_milp(problem)()
        if least is None:
            with pytest.raises(ValueError, match="no placement exists"):
                problem.solve()
            continue
        places, proven = problem.solve()
        estimate = problem.estimate(places)
        assert proven
        assert estimate.fits
        assert estimate.ms <= problem.limit_ms
        assert estimate.mj == pytest.approx(least, rel=1e-6)


def test_maui_proves_a_deep_network():
    assert all(workloads.tight_app(seed, 150).solve()[1] for seed in range(3))


def test_the_ways_hold_the_best_placement_and_none_that_another_beats():
    problem = workloads.tight_app(1, 9)._replace(limit_ms=math.inf)
    ways, places = problem.ways()
    assert any((each == problem.solve()[0]).all() for each in places)
    figures = np.c_[ways["mj"], ways["busy_ms"]]
    estimates = [problem.estimate(each) for each in places]
    assert_allclose(figures, [[e.site_mj.sum(), *e.site_ms] for e in estimates], rtol=1e-6)
    beats = (figures[:, np.newaxis] <= figures).all(axis=2)
    assert (beats & (ways["awake"][:, np.newaxis] & ~ways["awake"] == 0)).sum() == len(ways)


@pytest.fixture(scope="module")
def ten_apps():
    return [workloads.phone_workload(seed) for seed in range(40)] + [
        workloads.assignment_workload(seed) for seed in range(4)
    ]


def schedule_or_none(workload):
    try:
        return workload.schedule()
    except ValueError:
        return None


def test_leo_is_within_two_percent_of_milp(ten_apps):
    contended = 0
    for workload in ten_apps:
        ours, best = schedule_or_none(workload), workloads.schedule_by_milp(workload, gap=1e-3)
        assert (ours is None) == (best is None)
        if best is not None:
            least = workloads.energy_of(workload, best)
            assert workloads.energy_of(workload, ours) <= 1.019 * least
            contended += np.count_nonzero(ours) > len(workload.jobs)
    assert contended > 20


def test_leo_takes_under_five_million_packets_and_decides_as_here(ten_apps, emulators):
    results = workloads.schedule_on("hexagon-scalar", ten_apps)
    for workload, (packets, counts) in zip(ten_apps, results, strict=True):
        assert 10_000 < packets < 5_000_000
        assert_array_equal(counts, schedule_or_none(workload))


def test_fitted_rates_equal_scipys(rng):
    for _ in range(30):
        terms = (rng.uniform(size=(40, 7)) * 10.0 ** rng.integers(7, size=7)).astype(np.float32)
        measured = np.abs(terms @ (rng.normal(size=7) / terms.max(axis=0))) + 0.1
        rates = np.empty(7, np.float32)
        native.fit_rates(terms, measured, rates)
        expected, _ = nnls(terms / measured[:, np.newaxis], np.ones(40))
        assert_allclose(rates * terms.max(axis=0), expected * terms.max(axis=0), atol=1e-4)

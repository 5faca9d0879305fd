import numpy as np
import pytest
from scipy.stats import weibull_min

from msense.open_world import fit_weibull, rejection_threshold


def test_one_to_five():
    assert fit_weibull([1, 2, 3, 4, 5]) == pytest.approx((2.2938, 3.3943), abs=1e-4)


@pytest.mark.parametrize("shape", [0.7, 3, 200])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_matches_scipy_at_any_scale(rng, shape, scale):
    values = rng.weibull(shape, 300)
    expected, _, unit = weibull_min.fit(values, floc=0)
    assert fit_weibull(values * scale) == pytest.approx((expected, unit * scale), rel=2e-3)


@pytest.mark.parametrize("values", [[2.5], [2.5] * 40])
def test_equal_values_give_a_step_at_that_value(values):
    assert fit_weibull(values) == (10000, 2.5)


@pytest.mark.parametrize(
    "values", [[0, 0], [0, 1], [1e-38, 3e38], [1, np.nextafter(np.float32(1), 2)]]
)
def test_extreme_values_give_a_finite_fit(values):
    assert all(0 < parameter < np.inf for parameter in fit_weibull(values))


@pytest.mark.parametrize("values", [[], [1, -1], [1, np.nan]])
def test_values_that_are_no_distances_are_refused(values):
    with pytest.raises(ValueError, match="values"):
        fit_weibull(values)


def test_a_threshold_leaves_that_share_of_the_gaps_above_it(rng):
    scores = rng.permutation(99) + 1
    rates = 0.001, 0.01, 0.05, 0.059, 0.7, 0.999
    assert [rejection_threshold(scores, rate) for rate in rates] == [99, 99, 95, 95, 30, 1]

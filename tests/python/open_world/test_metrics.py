import numpy as np
import pytest

from msense.open_world import bcubed, open_world_metric


def test_bcubed_is_the_mean_over_samples(rng):
    truth, clusters = rng.choice(list("abcd"), 200), rng.integers(-1, 9, 200)
    same_class, same_cluster = truth[:, None] == truth, clusters[:, None] == clusters
    both = (same_class & same_cluster).sum(axis=1)
    precision, recall = (
        np.mean(both / same_cluster.sum(axis=1)),
        np.mean(both / same_class.sum(axis=1)),
    )
    expected = precision, recall, 2 * precision * recall / (precision + recall)
    assert bcubed(truth, clusters) == pytest.approx(expected)


def test_the_open_world_metric_by_hand():
    # Two known samples are right, one is wrong and one rejected. One unknown sample is called
    # known. The other four have a precision of (3 x 5/9 + 1) / 4 and a recall of 3/4.
    truth, answers = list("aabbxxxyy"), list("abb?a111?")
    f_score = 2 * (2 / 3) * (3 / 4) / (2 / 3 + 3 / 4)
    assert open_world_metric(truth, answers, "ab") == pytest.approx((2 + 4 * f_score) / 9)


def test_without_unknowns_it_is_the_accuracy():
    assert open_world_metric([1, 2, 2, 3], [1, 2, 3, -1], [1, 2, 3]) == 0.5


@pytest.mark.parametrize(("truth", "clusters"), [([], []), ([1, 2], [1]), ([[1]], [[1]])])
def test_labels_that_do_not_pair_up_are_refused(truth, clusters):
    with pytest.raises(ValueError, match="there must be"):
        bcubed(truth, clusters)

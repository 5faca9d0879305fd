import numpy as np
import pytest
from scipy.stats import ttest_ind
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import msense


@parametrize_with_checks([msense.SelectFeatures()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("count", "classes"), [(7, 2), (40, 2), (3000, 2), (90, 4)])
def test_keeps_what_scipys_t_test_finds(count, classes, rng):
    y = np.arange(count) % classes
    X = (
        rng.normal(size=(count, 500)) * (1 + y[:, None])
        + rng.normal(0, 4 / count**0.5, (classes, 500))[y]
    )
    tested = range(classes if classes > 2 else 1)
    p = np.min([ttest_ind(X[y == c], X[y != c], equal_var=False).pvalue for c in tested], axis=0)
    kept = msense.SelectFeatures(max_correlation=1).fit(X, y).get_support()
    assert 20 < kept.sum() < 480
    np.testing.assert_array_equal(kept, p * len(tested) <= 0.05)


def test_of_two_features_that_repeat_each_other_the_better_stays(rng):
    y = np.arange(400) % 2
    good, other = y + rng.normal(0, 0.5, (2, 400))
    X = np.c_[-good + rng.normal(0, 0.2, 400), np.ones(400), good, other]
    pipeline = make_pipeline(msense.SelectFeatures(), msense.SVMClassifier()).fit(X, y)
    assert pipeline[0].get_support().tolist() == [False, False, True, True]
    assert msense.SelectFeatures(max_features=1).fit(X, y).get_support().sum() == 1
    np.testing.assert_array_equal(msense.convert(pipeline).predict(X), pipeline.predict(X))


def test_selection_inside_the_folds_finds_nothing_in_noise(rng):
    data = msense.Dataset(rng.normal(size=(100, 3000)), np.arange(100) % 2)
    report = msense.compare(
        {"svm": make_pipeline(msense.SelectFeatures(), msense.SVMClassifier())}, data
    )
    assert report.table.accuracy[0] < 0.65


@pytest.mark.parametrize("unit", [1e-25, 1e25])
def test_neither_units_nor_a_constant_column_change_the_choice(unit, rng):
    y = np.arange(90) % 3
    X = rng.normal(size=(90, 40)) + np.outer(y == 1, np.arange(40) % 2)
    X[:, 0], X[:, 3] = 0.1, X[:, 1]
    kept = msense.SelectFeatures().fit(X, y).get_support()
    assert not kept[0]
    assert kept[1] != kept[3]
    assert kept.sum() > 16  # more than one panel
    np.testing.assert_array_equal(msense.SelectFeatures().fit(X * unit, y).get_support(), kept)

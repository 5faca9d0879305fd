import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

import msense


@pytest.mark.parametrize("class_weight", [None, {0: 1, 1: 2.5, 2: 0.75}])
def test_grows_scikit_learns_tree(class_weight):
    """Large leaves and continuous features leave no tie between splits."""
    X, y = make_classification(4000, 8, n_informative=6, n_classes=3, flip_y=0.3, random_state=0)
    ours = msense.TreeClassifier(4, min_leaf=30, class_weight=class_weight).fit(X[:3000], y[:3000])
    theirs = DecisionTreeClassifier(max_depth=4, min_samples_leaf=30, class_weight=class_weight)
    expected = theirs.fit(X[:3000], y[:3000]).predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-6)


def test_separates_neighbouring_and_extreme_floats():
    one = np.float32(1)
    X = np.array([-3e38, -1e-45, 0, 1e-45, one, np.nextafter(one, 2), 1.0000003, 3e38], np.float32)
    y = np.arange(8) % 2
    assert msense.TreeClassifier().fit(X[:, None], y).score(X[:, None], y) == 1


def test_equal_rows_share_a_leaf():
    tree = msense.TreeClassifier().fit([[0.0], [-0.0], [0.0], [0.0]], [0, 1, 1, 1])
    assert tree.predict_proba([[5]]).tolist() == [[0.25, 0.75]]


def test_a_forest_is_as_accurate_as_scikit_learns():
    X, y = load_digits(return_X_y=True)
    theirs = cross_val_score(RandomForestClassifier(random_state=0), X, y).mean()
    assert cross_val_score(msense.ForestClassifier(), X, y).mean() > theirs - 0.01

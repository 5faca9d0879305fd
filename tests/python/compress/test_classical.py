"""Smaller SVMs, forests and mixtures."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.tree import DecisionTreeClassifier

import msense
from msense import _native as native
from msense import compress


def test_the_best_vector_of_each_class_stands_for_all_by_least_squares(rng):
    vectors, weights = rng.normal(size=(12, 3)), rng.normal(size=12)
    builder = native.builder_new(3, 0)
    similarity = native.similarity()
    similarity.kernel, similarity.gamma = native.SVM_RBF, 0.3
    native.add_svm(builder, similarity, vectors, [6, 6], weights[:, np.newaxis], [[0.5]])
    reduced = compress.prune(msense.Model(native.builder_finish(builder)), sparsity=0.8)

    gram = rbf_kernel(vectors, gamma=0.3)
    margins = gram @ weights
    first = np.argmax(np.abs(margins))

    def fit(kept):
        solved = np.linalg.solve(gram[np.ix_(kept, kept)], margins[kept])
        return solved @ margins[kept], gram[:, kept] @ solved

    others = range(6, 12) if first < 6 else range(6)
    _, fitted = max((fit([first, other]) for other in others), key=lambda pair: pair[0])
    wanted = fitted + 0.5 + np.mean(margins - fitted)
    np.testing.assert_allclose(reduced.run(vectors)[:, 0], wanted, atol=1e-4)


@pytest.mark.parametrize("settings", [{}, {"kernel": "poly"}, {"probability": True}])
def test_an_svm_keeps_its_accuracy(digits, settings):
    model = msense.SVMClassifier(**settings).fit(digits.X, digits.y).model_
    whole = compress.prune(model, sparsity=0)
    assert np.mean(whole.predict(digits.unseen) == model.predict(digits.unseen)) > 0.995
    small = compress.quantize(compress.prune(model, sparsity=0.3), digits.X)
    assert small.nbytes < model.nbytes / 3
    assert digits.score(small) > digits.score(model) - 0.02


def test_repeated_vectors_do_no_harm(digits):
    X, y = np.repeat(digits.X[:100], 3, axis=0), np.repeat(digits.y[:100], 3)
    model = msense.SVMClassifier(C=0.1).fit(X, y).model_
    np.testing.assert_allclose(compress.prune(model, sparsity=0.4).run(X), model.run(X), atol=1e-2)


def test_fewer_trees_are_the_first_ones(digits):
    forest = RandomForestClassifier(20, min_samples_leaf=3, random_state=0).fit(digits.X, digits.y)
    fewer = compress.prune(msense.convert(forest), sparsity=0.75, structure="trees")
    wanted = np.mean([tree.predict_proba(digits.unseen) for tree in forest.estimators_[:5]], axis=0)
    np.testing.assert_allclose(fewer.run(digits.unseen), wanted, atol=1e-6)


def test_pruned_nodes_are_scikit_learns_cost_complexity_tree(digits):
    settings = {"min_samples_leaf": 5, "random_state": 0}
    whole = DecisionTreeClassifier(**settings).fit(digits.X, digits.y)
    oracle = DecisionTreeClassifier(ccp_alpha=0.01, **settings).fit(digits.X, digits.y)
    left = (oracle.tree_.node_count + 0.5) / whole.tree_.node_count
    pruned = compress.prune(msense.convert(whole), digits.X, sparsity=1 - left)
    np.testing.assert_allclose(
        pruned.run(digits.unseen), oracle.predict_proba(digits.unseen), atol=0.01
    )


@pytest.mark.parametrize("settings", [{}, {"max_depth": 5}])
def test_a_quantised_forest_is_half_the_size_and_says_the_same(digits, settings):
    model = msense.ForestClassifier(**settings).fit(digits.X, digits.y).model_
    small = compress.quantize(model)
    assert small.nbytes < 0.52 * model.nbytes
    assert np.abs(small.run(digits.unseen) - model.run(digits.unseen)).mean() < 0.002
    np.testing.assert_allclose(small.predict_proba(digits.unseen).sum(axis=1), 1, atol=1e-6)


def test_a_feature_with_one_threshold_keeps_it(rng):
    X = rng.integers(0, 2, (400, 12)) * np.float32(1e-6)
    y = rng.integers(0, 3, 400)
    model = msense.ForestClassifier(30).fit(X, y).model_
    small = compress.quantize(model)
    assert small.nbytes < model.nbytes
    np.testing.assert_allclose(small.run(X), model.run(X), atol=0.005)


def test_pruning_nodes_of_full_trees_saves_bytes(digits):
    model = msense.ForestClassifier().fit(digits.X, digits.y).model_
    pruned = compress.prune(model, digits.X, sparsity=0.5)
    assert pruned.nbytes < 0.52 * model.nbytes
    assert digits.score(pruned) > digits.score(model) - 0.02
    with pytest.raises(ValueError, match="needs X"):
        compress.prune(model)


def mixture(weights, means, variances):
    builder = native.builder_new(1, 0)
    native.add_gmm(builder, [weights], np.c_[means], np.c_[variances])
    return msense.Model(native.builder_finish(builder))


def test_the_nearest_components_merge_and_keep_their_moments():
    model = mixture([0.1, 0.6, 0.3], [0, 50, 2], [1, 1, 3])
    wanted = mixture([0.4, 0.6], [1.5, 50], [0.25 * 1 + 0.75 * 3 + 0.25 * 0.75 * 4, 1])
    X = np.c_[[-3.0, 0, 2, 20, 50]]
    np.testing.assert_allclose(
        compress.prune(model, sparsity=1 / 3).run(X), wanted.run(X), rtol=1e-5
    )


@pytest.mark.parametrize("method", ["alone", "adapted"])
def test_a_gmm_keeps_its_accuracy(digits, method):
    model = msense.GMMClassifier(12, method=method).fit(digits.X, digits.y).model_
    small = compress.prune(model, sparsity=0.5)
    assert small.nbytes < 0.52 * model.nbytes
    assert digits.score(small) > digits.score(model) - 0.03


@pytest.mark.parametrize(
    ("classifier", "setting"),
    [
        *[(msense.ForestClassifier(2), {"bits": bits}) for bits in (4, 16)],
        (msense.ForestClassifier(2), {"train": True}),
        (msense.ForestClassifier(2), {"rounding": "truncate"}),
        (msense.ForestClassifier(2), {"layers": [0]}),
        (msense.ForestClassifier(2), {"epochs": 3}),
        (msense.SVMClassifier(), {"epochs": 3}),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(digits, classifier, setting):
    X, y = digits.X[:100], digits.y[:100]
    with pytest.raises(TypeError, match=f"takes no '{next(iter(setting))}'"):
        compress.quantize(classifier.fit(X, y).model_, X, **setting)

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.tree import DecisionTreeClassifier

import msense

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("classes", [2, 10])
@pytest.mark.parametrize(
    "estimator",
    [
        *(
            MLPClassifier((20, 9), activation=a, max_iter=20, random_state=0)
            for a in ("relu", "tanh", "logistic")
        ),
        *(SVC(kernel=kernel) for kernel in ("linear", "poly", "rbf")),
        SVC(break_ties=True),
        NuSVC(),
        LinearSVC(),
        LogisticRegression(),
        DecisionTreeClassifier(max_depth=5, random_state=0),
        RandomForestClassifier(20, random_state=0),
        ExtraTreesClassifier(20, random_state=0),
    ],
    ids=str,
)
def test_classifiers_agree_with_their_source(estimator, classes):
    X, y = load_digits(n_class=classes, return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), estimator).fit(X[::2], y[::2].astype(str))
    model = msense.convert(pipeline)
    np.testing.assert_array_equal(model.predict(X), pipeline.predict(X))
    if hasattr(pipeline, "predict_proba"):
        np.testing.assert_allclose(model.predict_proba(X), pipeline.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("covariance", ["diag", "spherical", "tied", "full"])
def test_a_mixture_gives_its_log_likelihoods(covariance):
    X, _ = load_wine(return_X_y=True)
    mixture = GaussianMixture(5, covariance_type=covariance, random_state=0).fit(X)
    np.testing.assert_allclose(
        msense.convert(mixture).run(X)[:, 0], mixture.score_samples(X), rtol=1e-5
    )


SCALERS = [StandardScaler(), RobustScaler(), MinMaxScaler((-1, 3)), MaxAbsScaler()]


@pytest.mark.parametrize("step", [*SCALERS, PCA(4), PCA(4, whiten=True)], ids=str)
def test_transformers_agree_with_their_source(step):
    X, _ = load_wine(return_X_y=True)
    expected = step.fit_transform(X)
    model = msense.convert(step, verify=X)
    np.testing.assert_allclose(model.run(X), expected, atol=1e-4)
    assert model.largest_difference == pytest.approx(
        np.abs(model.run(X) - expected).max(), rel=0.01
    )


@pytest.mark.parametrize("scaler", ["passthrough", *SCALERS], ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_trees_agree_at_and_next_to_their_thresholds(scaler, dtype, rng):
    X, y = (rng.normal(size=(300, 1)) * 7 + 3).astype(dtype), rng.integers(3, size=300)
    pipeline = make_pipeline(scaler, DecisionTreeClassifier()).fit(X, y)
    tree = pipeline[-1].tree_
    edges = tree.threshold[tree.feature >= 0, None]
    edges = (edges if scaler == "passthrough" else scaler.inverse_transform(edges)).astype(
        np.float32
    )
    near = np.concatenate([edges + step * np.spacing(edges) for step in range(-4, 5)]).astype(dtype)
    np.testing.assert_array_equal(
        msense.convert(pipeline, verify=X).predict(near), pipeline.predict(near)
    )


@pytest.mark.parametrize(("trees", "leaf"), [(2, 1), (3, 2), (4, 2), (3000, 2)])
def test_forests_break_ties_as_their_source_does(trees, leaf, rng):
    X, y = rng.normal(size=(200, 3)), rng.integers(3, size=200)
    forest = ExtraTreesClassifier(trees, min_samples_leaf=leaf, random_state=0).fit(X, y)
    test = rng.normal(size=(2000, 3)).astype(np.float32)
    best = np.sort(forest.predict_proba(test))
    assert trees > 6 or np.any(best[:, -1] - best[:, -2] < 1e-9)
    np.testing.assert_array_equal(msense.convert(forest).predict(test), forest.predict(test))


@pytest.mark.parametrize(
    "labels", [[False, True], [-7, 2**40], [3.0, 1.0], ["naïve", "=1,2"]], ids=str
)
def test_labels_keep_their_type(labels):
    source = LogisticRegression().fit([[0], [1]], labels)
    model = msense.Model.from_bytes(msense.convert(source).to_bytes())
    predicted = model.predict([[-9], [9]]).tolist()
    assert predicted == labels
    assert type(predicted[0]) is type(labels[0])


def test_a_front_end_goes_before_scikit_learn_steps(voices):
    steps = msense.PLP(8000), msense.Summary(), RobustScaler(), PCA(9), LogisticRegression()
    pipeline = make_pipeline(*steps).fit(voices.X, voices.y)
    model = msense.convert(pipeline, verify=voices.X)
    np.testing.assert_array_equal(model.predict(voices.X), pipeline.predict(voices.X))
    assert model.largest_difference < 1e-5


def test_what_cannot_be_converted_is_named():
    with pytest.raises(ValueError, match="KNeighborsClassifier cannot be converted"):
        msense.convert(KNeighborsClassifier(1).fit([[0], [1]], [0, 1]))
    with pytest.raises(NotFittedError):
        msense.convert(msense.DNNClassifier())
    with pytest.raises(ValueError, match="PLP has rate=8000, and the step before it gives 4000"):
        msense.convert(make_pipeline(msense.Resample(8000, 4000), msense.PLP(8000)))

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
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
        DecisionTreeClassifier(max_depth=5, random_state=0),
        RandomForestClassifier(20, random_state=0),
        ExtraTreesClassifier(20, random_state=0),
    ],
    ids=str,
)
def test_classifiers_agree_with_their_source(estimator, classes):
    X, y = load_digits(n_class=classes, return_X_y=True)
    scaler = StandardScaler() if isinstance(estimator, MLPClassifier | SVC) else "passthrough"
    pipeline = make_pipeline(scaler, estimator).fit(X[::2], y[::2].astype(str))
    model = msense.convert(pipeline)
    np.testing.assert_array_equal(model.predict(X), pipeline.predict(X))
    if hasattr(pipeline, "predict_proba"):
        np.testing.assert_allclose(model.predict_proba(X), pipeline.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("covariance", ["diag", "spherical"])
def test_a_mixture_gives_its_log_likelihoods(covariance):
    X, _ = load_wine(return_X_y=True)
    mixture = GaussianMixture(5, covariance_type=covariance, random_state=0).fit(X)
    np.testing.assert_allclose(
        msense.convert(mixture).run(X)[:, 0], mixture.score_samples(X), rtol=1e-5
    )


def test_what_cannot_be_converted_is_named():
    with pytest.raises(ValueError, match="KNeighborsClassifier cannot be converted"):
        msense.convert(KNeighborsClassifier(1).fit([[0], [1]], [0, 1]))
    with pytest.raises(NotFittedError):
        msense.convert(msense.DNNClassifier())
    with pytest.raises(ValueError, match="PLP has rate=8000, and the step before it gives 4000"):
        msense.convert(make_pipeline(msense.Resample(8000, 4000), msense.PLP(8000)))

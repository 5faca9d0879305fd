"""Training. Each contender's model must be about as good as the others'."""

import warnings
from collections.abc import Iterator

import sklearnex.ensemble
import sklearnex.svm
from benchmarks.speed import problems
from benchmarks.speed.harness import Case
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import msense

warnings.simplefilter("ignore", ConvergenceWarning)


def classifier(name: str, target: float, ours, peers) -> Case:
    X, y, test, truth = problems.classification(3000, 224, 5)

    def as_accurate(own, theirs) -> None:
        assert own.score(test, truth) > theirs.score(test, truth) - 0.04

    fits = {peer: lambda model=model: model.fit(X, y) for peer, model in peers.items()}
    return Case(f"training {name}, 3,000 x 224", target, lambda: ours.fit(X, y), fits, as_accurate)


def mixture() -> Case:
    """msense also adapts the mixture to two classes, and takes 5 k-means steps."""
    X = problems.frames(20000, 32)
    halves = X.reshape(2, -1, 32)
    ours = msense.GMMClassifier(128, method="adapted", iterations=20, tolerance=0)
    peer = GaussianMixture(128, covariance_type="diag", max_iter=20, tol=0, init_params="k-means++")
    rivals = {"scikit-learn": lambda: peer.fit(X)}
    name = "training a GMM of 128, 20 steps on 20,000 x 32"
    return Case(name, 4, lambda: ours.fit(halves, [0, 1]), {}, lambda *_: None, rivals)


def cases() -> Iterator[Case]:
    yield classifier(
        "a 3 x 128 DNN for 20 epochs",
        3,
        msense.DNNClassifier(epochs=20, patience=0, batch_size=200, dropout=0),
        {
            "scikit-learn": MLPClassifier(
                (128, 128, 128), max_iter=20, n_iter_no_change=20, random_state=0
            )
        },
    )
    yield classifier(
        "an RBF SVM",
        4,
        msense.SVMClassifier(),
        {"scikit-learn": SVC(C=10), "scikit-learn-intelex": sklearnex.svm.SVC(C=10, n_jobs=1)},
    )
    yield classifier(
        "a tree",
        2,
        msense.TreeClassifier(),
        {"scikit-learn": DecisionTreeClassifier(random_state=0)},
    )
    yield classifier(
        "a forest of 100",
        3,
        msense.ForestClassifier(),
        {
            "scikit-learn": RandomForestClassifier(random_state=0),
            "scikit-learn-intelex": sklearnex.ensemble.RandomForestClassifier(
                n_jobs=1, random_state=0
            ),
        },
    )
    yield mixture()

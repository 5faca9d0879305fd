"""Training. Each contender's model must be about as good as the others'."""

import warnings
from collections.abc import Iterator
from functools import cache, partial

import sklearnex.ensemble
import sklearnex.svm
from benchmarks.speed import problems
from benchmarks.speed.harness import Case
from benchmarks.speed.machine import Work
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import msense

warnings.simplefilter("ignore", ConvergenceWarning)


USUAL = 3000, 224, 5  # rows, features and classes


def classifier(name: str, target: float, ours, peers, size, work: Work | None = None) -> Case:
    X, y, test, truth = problems.classification(*size)

    @cache
    def accuracy_of(peer) -> float:
        return peer.score(test, truth)

    def as_accurate(own, theirs) -> None:
        assert own.score(test, truth) > accuracy_of(theirs) - 0.04

    fits = {peer: partial(model.fit, X, y) for peer, model in peers.items()}
    title = "training {}, {:,} x {}, {} classes".format(name, *size)
    return Case(title, target, partial(ours.fit, X, y), fits, as_accurate, work=work)


def dnn(target: float, epochs: int, size=USUAL) -> Case:
    ours = msense.DNNClassifier(epochs=epochs, patience=0, batch_size=200, dropout=0)
    peer = MLPClassifier((128, 128, 128), max_iter=epochs, n_iter_no_change=epochs, random_state=0)
    rows, width, classes = size
    # Three products for each layer, but none for the gradient of the input.
    work = Work(flops=2 * epochs * rows * 128 * (2 * width + 3 * (128 + 128 + classes)))
    name = f"a 3 x 128 DNN for {epochs} epochs"
    return classifier(name, target, ours, {"scikit-learn": peer}, size, work)


def svm(target: float, size=USUAL) -> Case:
    peers = {"scikit-learn-intelex": sklearnex.svm.SVC(C=10, n_jobs=1)}
    peers |= {"scikit-learn": SVC(C=10)} if size[0] <= 3000 else {}  # it would take minutes
    return classifier("an RBF SVM", target, msense.SVMClassifier(), peers, size)


def tree() -> Case:
    peers = {"scikit-learn": DecisionTreeClassifier(random_state=0)}
    return classifier("a tree", 2, msense.TreeClassifier(), peers, USUAL)


def forest(target: float, trees: int, size=USUAL) -> Case:
    peers = {
        "scikit-learn": RandomForestClassifier(trees, random_state=0),
        "scikit-learn-intelex": sklearnex.ensemble.RandomForestClassifier(
            trees, n_jobs=1, random_state=0
        ),
    }
    return classifier(f"a forest of {trees}", target, msense.ForestClassifier(trees), peers, size)


def mixture() -> Case:
    """msense also adapts the mixture to two classes, and takes 5 k-means steps."""
    X = problems.frames(20000, 32)
    halves = X.reshape(2, -1, 32)
    ours = msense.GMMClassifier(128, method="adapted", iterations=20, tolerance=0)
    peer = GaussianMixture(128, covariance_type="diag", max_iter=20, tol=0, init_params="k-means++")
    rivals = {"scikit-learn": lambda: peer.fit(X)}
    name = "training a GMM of 128, 20 steps on 20,000 x 32"
    work = Work(flops=20 * 20000 * 128 * 32 * 8)  # two multiply-adds to score, and two to gather
    return Case(name, 4, partial(ours.fit, halves, [0, 1]), rivals=rivals, work=work)


def cases() -> Iterator[Case]:
    many_classes = 3000, 61, 100
    yield from (dnn(3, 20), dnn(2, 10, many_classes), dnn(2, 2, (30000, 224, 5)))
    yield from (svm(4), svm(2, (1000, 61, 100)), svm(2, (50000, 24, 2)))
    yield tree()
    yield from (forest(3, 100), forest(2, 30, many_classes), forest(2, 10, (30000, 61, 5)))
    yield mixture()

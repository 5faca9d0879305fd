"""Classifiers. Every contender runs the same parameters, which scikit-learn trained."""

import warnings
from collections.abc import Iterator

import sklearnex.ensemble
import sklearnex.svm
from benchmarks.speed import problems
from benchmarks.speed.harness import Case, close_to, same_labels
from benchmarks.speed.own_model import by_batch
from benchmarks.speed.peers import as_onnx, compiled_trees, onnx_runtime
from sklearn.ensemble import RandomForestClassifier
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import msense

warnings.simplefilter("ignore")  # peers are not trained to convergence, and use deprecated calls


def dnn(width: int, hidden: tuple[int, ...], classes: int, targets) -> Iterator[Case]:
    X, y, test, _ = problems.classification(3000, width, classes)
    mlp = MLPClassifier(hidden, max_iter=5, random_state=0).fit(X, y)
    peers = {
        "ONNX Runtime": onnx_runtime(as_onnx(mlp, zipmap=False), 1),
        "scikit-learn": mlp.predict_proba,
    }
    name = "DNN " + "-".join(map(str, (width, *hidden, classes)))
    model = msense.convert(mlp)
    ours = model.predict_proba
    yield from by_batch(name, model, test, targets, peers, close_to(1e-4), ours=ours)


def gmm(rows: int, width: int, components: int) -> Iterator[Case]:
    X = problems.frames(5000, width)
    mixture = GaussianMixture(components, covariance_type="diag", max_iter=3, random_state=0).fit(X)
    peers = {
        "scikit-learn": mixture.score_samples,
        "ONNX Runtime": onnx_runtime(as_onnx(mixture, score_samples=True), 2),
    }
    name = f"GMM of {components} x {width}"
    yield from by_batch(name, msense.convert(mixture), X, {rows: 4}, peers, close_to(1e-4))


def svm(rows: int, width: int, classes: int, targets: dict[int, float]) -> Iterator[Case]:
    X, y, test, _ = problems.classification(rows, width, classes)
    svc = SVC(C=10, decision_function_shape="ovo").fit(X, y)  # which spares ONNX a large graph
    peers = {"scikit-learn": svc.predict, "ONNX Runtime": onnx_runtime(as_onnx(svc, zipmap=False))}
    rivals = {"scikit-learn-intelex": sklearnex.svm.SVC(C=10, n_jobs=1).fit(X, y).predict}
    name, model = (
        f"RBF SVM of {len(svc.support_):,} x {width}, {classes} classes",
        msense.convert(svc),
    )
    yield from by_batch(
        name, model, test, targets, peers, same_labels, ours=model.predict, rivals=rivals
    )


def forest(trees: int, depth: int | None, width: int = 224, classes: int = 5) -> Iterator[Case]:
    X, y, test, _ = problems.classification(3000, width, classes)
    fitted = RandomForestClassifier(trees, max_depth=depth, random_state=0).fit(X, y)
    peers = {
        "scikit-learn": fitted.predict_proba,
        "ONNX Runtime": onnx_runtime(as_onnx(fitted, zipmap=False), 1),
        "tl2cgen": compiled_trees(fitted),
    }
    intelex = sklearnex.ensemble.RandomForestClassifier(trees, max_depth=depth, n_jobs=1).fit(X, y)
    name = f"forest of {trees} {f'trees of depth {depth}' if depth else 'full trees'}"
    name, model = f"{name}, {classes} classes", msense.convert(fitted)
    calls = {"ours": model.predict_proba, "rivals": {"scikit-learn-intelex": intelex.predict_proba}}
    yield from by_batch(name, model, test, {1: 3, 1024: 3}, peers, close_to(1e-5), **calls)


def cases() -> Iterator[Case]:
    yield from dnn(224, (128, 128, 128), 5, {1: 2.5, 1024: 1})
    yield from dnn(37, (50, 21), 11, {1: 2, 1024: 2})
    yield from dnn(61, (200,), 100, {1: 2, 1024: 2})
    yield from gmm(500, 32, 128)
    yield from gmm(3001, 13, 7)
    yield from svm(3000, 224, 5, {1: 8, 1024: 15})
    yield from svm(1000, 61, 100, {1: 2, 256: 2})
    yield from forest(50, 5)
    yield from forest(100, None)
    yield from forest(15, 4, 61, 100)

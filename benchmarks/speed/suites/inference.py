"""Classifiers. Every contender runs the same parameters, which scikit-learn trained."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import sklearnex.ensemble
import sklearnex.svm
import tl2cgen
import treelite
from benchmarks.speed import problems
from benchmarks.speed.harness import Case, close_to
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import msense

warnings.simplefilter("ignore")  # peers are not trained to convergence, and use deprecated calls


def onnx_runtime(estimator, X: np.ndarray, output: int, **options):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    settings.log_severity_level = 3
    model = to_onnx(estimator, X[:1], options=options or None)
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
    names = [session.get_outputs()[output].name]
    return lambda rows: session.run(names, {"X": rows})[0]


def compiled_trees(forest: RandomForestClassifier):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "forest.so"
        model = treelite.sklearn.import_model(forest)
        tl2cgen.export_lib(model, "gcc", library, params={"parallel_comp": 8})
        predictor = tl2cgen.Predictor(library, nthread=1)
    return lambda rows: predictor.predict(tl2cgen.DMatrix(rows.astype(np.float64)))


def by_batch(name: str, X: np.ndarray, targets: dict[int, float], ours, peers, check, rivals=None):
    def on(calls, rows):
        return {name: lambda call=call: call(rows) for name, call in (calls or {}).items()}

    for count, target in targets.items():
        rows = X[:count]
        title = f"{name}, {count:,} row{'s' * (count > 1)}"
        yield Case(
            title, target, lambda rows=rows: ours(rows), on(peers, rows), check, on(rivals, rows)
        )


def dnn(width: int, hidden: tuple[int, ...], classes: int, targets) -> Iterator[Case]:
    X, y, test, _ = problems.classification(3000, width, classes)
    mlp = MLPClassifier(hidden, max_iter=5, random_state=0).fit(X, y)
    peers = {
        "ONNX Runtime": onnx_runtime(mlp, X, 1, zipmap=False),
        "scikit-learn": mlp.predict_proba,
    }
    name = "DNN " + "-".join(map(str, (width, *hidden, classes)))
    yield from by_batch(
        name, test, targets, msense.convert(mlp).predict_proba, peers, close_to(1e-4)
    )


def gmm(rows: int, width: int, components: int) -> Iterator[Case]:
    X = problems.frames(5000, width)
    mixture = GaussianMixture(components, covariance_type="diag", max_iter=3, random_state=0).fit(X)
    peers = {
        "scikit-learn": mixture.score_samples,
        "ONNX Runtime": onnx_runtime(mixture, X, 2, score_samples=True),
    }
    name = f"GMM of {components} x {width}"
    yield from by_batch(name, X, {rows: 4}, msense.convert(mixture).run, peers, close_to(1e-4))


def same_labels(ours: np.ndarray, theirs: np.ndarray) -> None:
    assert np.mean(ours == theirs) >= 0.995


def svm(rows: int, width: int, classes: int) -> Iterator[Case]:
    X, y, test, _ = problems.classification(rows, width, classes)
    svc = SVC(C=10).fit(X, y)
    peers = {"scikit-learn": svc.predict, "ONNX Runtime": onnx_runtime(svc, X, 0)}
    rivals = {"scikit-learn-intelex": sklearnex.svm.SVC(C=10, n_jobs=1).fit(X, y).predict}
    name = f"RBF SVM of {len(svc.support_):,} x {width}"
    yield from by_batch(
        name, test, {1: 8, 1024: 15}, msense.convert(svc).predict, peers, same_labels, rivals
    )


def forest(trees: int, depth: int | None) -> Iterator[Case]:
    X, y, test, _ = problems.classification(3000, 224, 5)
    fitted = RandomForestClassifier(trees, max_depth=depth, random_state=0).fit(X, y)
    peers = {
        "scikit-learn": fitted.predict_proba,
        "ONNX Runtime": onnx_runtime(fitted, X, 1, zipmap=False),
        "tl2cgen": compiled_trees(fitted),
    }
    intelex = sklearnex.ensemble.RandomForestClassifier(trees, max_depth=depth, n_jobs=1).fit(X, y)
    name = f"forest of {trees} {f'trees of depth {depth}' if depth else 'full trees'}"
    ours = msense.convert(fitted).predict_proba
    rivals = {"scikit-learn-intelex": intelex.predict_proba}
    yield from by_batch(name, test, {1: 3, 1024: 3}, ours, peers, close_to(1e-5), rivals)


def cases() -> Iterator[Case]:
    yield from dnn(224, (128, 128, 128), 5, {1: 2.5, 1024: 1})
    yield from dnn(37, (50, 21), 11, {1: 2.5, 1024: 1})
    yield from gmm(500, 32, 128)
    yield from gmm(3001, 13, 7)
    yield from svm(3000, 224, 5)
    yield from forest(50, 5)
    yield from forest(100, None)

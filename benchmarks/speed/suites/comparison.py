"""A whole study, from files to accuracies: five classifiers in five folds of emodb.

It needs Kaldi's programs on the PATH: `kaldi=*=cpu*` from conda-forge.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import soundfile
import soxr
from benchmarks.speed import peers
from benchmarks.speed.harness import Case
from benchmarks.speed.machine import DATA
from sklearn.ensemble import RandomForestClassifier
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import msense
from msense.study import recipes

warnings.simplefilter("ignore")

INDEX, RATE = DATA / "emodb" / "index.csv", 8000


def with_msense() -> dict[str, float]:
    data = msense.load_dataset(INDEX, RATE)
    data, models = recipes.apply(data, ["dnn", "svm", "tree", "forest"], "plp")
    models["gmm"] = make_pipeline(msense.PLP(RATE), msense.GMMClassifier(128, method="alone"))
    table = msense.compare(models, data, n_jobs=1, show_progress=False).table
    return dict(zip(table.model, table.accuracy, strict=True))


def _by_mixtures(frames: np.ndarray, y: np.ndarray, folds: list[Any], **settings) -> np.ndarray:
    classes, predicted = np.unique(y), y.copy()
    for train, test in folds:
        scale = StandardScaler().fit(np.concatenate(frames[train])).transform
        unseen = scale(np.concatenate(frames[test]))
        starts = np.cumsum([0, *map(len, frames[test][:-1])])
        scores = []
        for label in classes:
            mixture = GaussianMixture(128, covariance_type="diag", random_state=0, **settings)
            mixture.fit(scale(np.concatenate(frames[train[y[train] == label]])))
            scores.append(np.add.reduceat(mixture.score_samples(unseen), starts))
        predicted[test] = classes[np.argmax(scores, axis=0)]
    return predicted


def with_peers(**mixture_settings) -> dict[str, float]:
    index = pd.read_csv(INDEX)
    sounds = (soundfile.read(INDEX.parent / path, dtype="float32") for path in index.path)
    archive = peers.kaldi_archive([soxr.resample(*sound, RATE) for sound in sounds], RATE)
    clips = peers.kaldi_plp(archive, RATE)  # with NaNs for digital silence
    frames = np.fromiter((clip[np.isfinite(clip).all(axis=1)] for clip in clips), object)
    X, y = np.array([peers.summary(clip).ravel() for clip in frames]), index.label.to_numpy(str)
    folds = list(GroupKFold(5).split(X, groups=index.group))
    classifiers = {
        "dnn": MLPClassifier((128, 128, 128), random_state=0),
        "svm": SVC(C=10),
        "tree": DecisionTreeClassifier(random_state=0),
        "forest": RandomForestClassifier(random_state=0),
    }
    predicted = {
        name: cross_val_predict(make_pipeline(StandardScaler(), classifier), X, y, cv=folds)
        for name, classifier in classifiers.items()
    }
    predicted["gmm"] = _by_mixtures(frames, y, folds, **mixture_settings)
    return {name: float(np.mean(labels == y)) for name, labels in predicted.items()}


def as_accurate(ours: dict[str, float], theirs: dict[str, float]) -> None:
    """Seeds move each accuracy by up to 3 points."""
    assert all(ours[name] > theirs[name] - 0.06 for name in theirs), (ours, theirs)


def cases() -> Iterator[Case]:
    if not peers.has_kaldi():
        raise FileNotFoundError("Kaldi's compute-plp-feats is not on the PATH")
    gmm = msense.GMMClassifier()
    alike = {"tol": gmm.tolerance, "max_iter": gmm.iterations, "reg_covar": gmm.added_variance}
    for name, target, settings in [
        ("emodb, with each library's defaults", 10, {}),
        ("emodb, with msense's stopping rule for both", 2, alike | {"init_params": "k-means++"}),
    ]:
        others = {"Kaldi, scikit-learn": partial(with_peers, **settings)}
        yield Case(name, target, with_msense, others, as_accurate, narrow=False)

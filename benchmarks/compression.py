"""What each method of compression saves and loses, on public data.

    python -m benchmarks.compression DATA_FOLDER [STUDY ...]

Accuracy is a mean over folds with the groups kept apart, and over seeds. Bytes and times are those
of the classifier's stages, which are timed in C, one row at a time. Beside each network stands the
widest of the same kind that is no larger, trained from scratch and quantised to int8.
"""

import sys
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline

import msense
from msense import _native as native
from msense import compress, presets
from msense.building.examples import flat
from msense.building.parts import classifier_of, front_end_of
from msense.compress import binarize, cluster, distill, factorize, hash_weights, prune, quantize
from msense.engine import LocalChannel


def one_row_timer(model, X) -> Callable[[], float]:
    """Gives the microseconds that the classifier takes for each row of a stream."""
    rows = flat(front_end_of(model).run(X))
    rows = np.resize(rows, (max(30_000 // rows.shape[1], 4), rows.shape[1]))
    config = native.stream_defaults(0)
    config.step_rows = 1
    channel = LocalChannel(classifier_of(model).handle, config, 0)

    def timer() -> float:
        start = time.perf_counter()
        channel.push(rows)
        return 1e6 * (time.perf_counter() - start) / len(rows)

    return timer


def times_of(models, X) -> np.ndarray:
    """Medians, taken in turn so that a busy moment slows all of them."""
    timers = [one_row_timer(model, X) for model in models]
    return np.median([[(timer(), timer())[1] for timer in timers] for _ in range(25)], axis=0)


@dataclass(frozen=True)
class Study:
    data: Callable  # from the folder, to X, y and groups; without groups the split is at random
    train: Callable  # from X, y, a seed and a width, to a model
    methods: dict[str, Callable]  # from the model, X and y, to a smaller one
    width: int | None = None  # of the original, if it is a network
    seeds: int = 3
    folds: int = 5  # the first of five
    stored: bool = False  # the scratch network matches the bytes under Huffman codes

    def splits(self, X, y, groups) -> Iterator[tuple]:
        for seed in range(self.seeds):
            at_random = StratifiedShuffleSplit(5, test_size=0.3, random_state=seed)
            splitter = at_random if groups is None else GroupKFold(5)
            for train, test in islice(splitter.split(X, y, groups), self.folds):
                yield seed, train, test

    def size(self, model) -> int:
        classifier = classifier_of(model)
        return len(classifier.to_bytes(huffman=True)) if self.stored else classifier.nbytes

    def scratch(self, X, y, seed: int, width: int, **settings):
        return quantize(self.train(X, y, seed, width, **settings), X)

    def models(self, X, y, seed: int) -> dict[str, msense.Model]:
        original = self.train(X, y, seed, self.width)
        smaller = {name: how(original, X, y) for name, how in self.methods.items()}
        return {"original": original} | smaller

    def rows(self, folder: Path, from_scratch: bool = True) -> dict[str, dict[str, float]]:
        X, y, groups = self.data(folder)
        methods, from_scratch = self.methods, from_scratch and self.width is not None

        @cache
        def size_at(width: int) -> int:
            return self.size(self.scratch(X[::5], y[::5], 0, width, epochs=1))

        def widest_within(size: int) -> int:
            return max(bisect_right(range(1, self.width + 1), size, key=size_at), 1)

        def one_fold(split):
            seed, train, test = split
            known = X[train], y[train]
            models = list(self.models(*known, seed).values())
            scratch = []
            if from_scratch:
                widths = [widest_within(self.size(model)) for model in models[1:]]
                narrow = {width: self.scratch(*known, seed, width) for width in set(widths)}
                scratch = [narrow[width] for width in widths]
            return models, [100 * np.mean(m.predict(X[test]) == y[test]) for m in models + scratch]

        with ThreadPoolExecutor(2) as pool:
            folds, scores = zip(*pool.map(one_fold, self.splits(X, y, groups)), strict=True)
        accuracy = np.mean(scores, axis=0)
        us = np.mean([times_of(models, X[:8]) for models in folds[:5]], axis=0)
        rows = {}
        for i, name in enumerate(["original", *methods]):
            classifiers = [classifier_of(models[i]) for models in folds]
            rows[name] = {
                "bytes": np.mean([model.nbytes for model in classifiers]),
                "stored": np.mean([len(model.to_bytes(huffman=True)) for model in classifiers]),
                "us": us[i],
                "accuracy": accuracy[i],
                "scratch": accuracy[len(methods) + i] if from_scratch and i > 0 else np.nan,
            }
        return rows


def features(path: str, *front_end, rate: float | None = None, grouped: bool = True) -> Callable:
    def data(folder: Path):
        d = msense.load_dataset(folder / path, rate)
        return make_pipeline(*front_end).fit_transform(d.X), d.y, d.groups if grouped else None

    return data


def summaries(path: str) -> Callable:
    return features(path, msense.PLP(8000), msense.Summary(), rate=8000)


def dnn(X, y, seed, width, **settings):
    return msense.DNNClassifier([width] * 3, random_state=seed, **settings).fit(X, y).model_


def plain(estimator) -> Callable:
    return lambda X, y, seed, _: estimator(random_state=seed).fit(X, y).model_


def omad_cnn(X, y, seed, width, epochs=30):
    layers = presets.omad_cnn(width, 2 * width)
    network = msense.NetworkClassifier(
        layers, augment={"shift": 0.5}, epochs=epochs, random_state=seed
    )
    return network.fit(X, y).model_


def words(folder: Path):
    """Deep KWS sees 41 frames of a stream. Here they are those around a clip's centre of energy."""

    def window(frames):
        energy = np.sum(10 ** (frames / 10), axis=1)
        middle = round(np.average(np.arange(len(frames)), weights=energy))
        chosen = frames[np.clip(np.arange(middle - 20, middle + 21), 0, len(frames) - 1)]
        return chosen - chosen.mean()

    clips, y, groups = features("speech_commands/keywords.csv", msense.LogMel(bands=40))(folder)
    return np.stack([window(frames) for frames in clips]), y, groups


def deep_kws(X, y, seed, width, **settings):
    layers = [msense.layers.Dense(width)] * len(presets.deep_kws())
    return msense.NetworkClassifier(layers, random_state=seed, **settings).fit(X, y).model_


def images(folder: Path):
    """The 20 objects; the folds are at random, since images have no groups."""
    with np.load(folder / "cifar100_contexts.npz") as data:
        return data["X"].astype(np.float32), data["y"], None


def image_cnn(X, y, seed, width, epochs=8):
    conv, pool = msense.layers.Conv2D, msense.layers.MaxPool
    layers = [conv(width, 3), pool(), conv(width, 5), pool(), conv(width, 5), pool()]
    return msense.NetworkClassifier(layers, epochs=epochs, random_state=seed).fit(X, y).model_


DNN_METHODS = {
    "float16": lambda m, X, y: quantize(m, bits=16),
    "int8": lambda m, X, y: quantize(m, X),
    "4 bits, not retrained": lambda m, X, y: quantize(m, bits=4),
    "2 bits, truncated": lambda m, X, y: quantize(m, X, y, bits=2, rounding="truncate"),
    "2 bits, stochastic": lambda m, X, y: quantize(m, X, y, bits=2, rounding="stochastic"),
    "16 clusters": lambda m, X, y: cluster(m, X, y),
    "hashed to 1/16": lambda m, X, y: hash_weights(m, X, y, share=1 / 16),
    "binary weights": lambda m, X, y: binarize(m, X, y, layers=[0, 1, 2]),
    "XNOR": lambda m, X, y: binarize(m, X, y, xnor=True, layers=[0, 1, 2]),
    "weights -80%, not retrained": lambda m, X, y: prune(m),
    "weights -90%": lambda m, X, y: prune(m, X, y, sparsity=0.9, structure="weights"),
    "blocks -90%": lambda m, X, y: prune(m, X, y, sparsity=0.9),
    "units -75%": lambda m, X, y: prune(m, X, y, sparsity=0.75, structure="units"),
    "low rank, 1/5": lambda m, X, y: factorize(m, X, y, share=0.2),
    "blocks -90%, 8 bits": lambda m, X, y: quantize(prune(m, X, y, sparsity=0.9)),
    "blocks -85%, 4 bits": lambda m, X, y: quantize(prune(m, X, y, sparsity=0.85), X, y, bits=4),
    "student of 32, int8": lambda m, X, y: quantize(distill(m, X, y), X),
    "student of 64, int8": lambda m, X, y: quantize(distill(m, X, y, student=[64]), X),
    "student of 64, blocks -75%": lambda m, X, y: prune(
        distill(m, X, y, student=[64]), X, y, sparsity=0.75
    ),
}
_EMODB, _SPEAKERS = "emodb/index.csv", "speech_commands/speakers.csv"

STUDIES = {
    "emodb": Study(summaries(_EMODB), dnn, DNN_METHODS, 128),
    "speakers": Study(summaries(_SPEAKERS), dnn, DNN_METHODS, 128),
    "omad": Study(
        features("eeg_alcohol", msense.Butterworth(256, low=20, order=2), grouped=False),
        omad_cnn,
        {
            "weights -50%, as OMAD": lambda m, X, y: prune(
                m, X, y, sparsity=0.5, structure="weights", epochs=60
            ),
            "units -50%, int8": lambda m, X, y: quantize(
                prune(m, X, y, sparsity=0.5, structure="units", epochs=60), X
            ),
        },
        32,
    ),
    "keywords": Study(
        words,
        deep_kws,
        {"blocks -85%, 16 clusters": lambda m, X, y: cluster(prune(m, X, y, sparsity=0.85), X, y)},
        128,
        stored=True,
    ),
    "images": Study(
        images,
        image_cnn,
        {
            "separated, 1/3": lambda m, X, y: factorize(
                m, X, y, share=1 / 3, layers=[1, 2], epochs=8
            ),
            "stacked filters": lambda m, X, y: compress.stack_filters(m, X, y, epochs=8),
        },
        32,
        seeds=1,
    ),
    "svm": Study(
        summaries(_EMODB),
        plain(msense.SVMClassifier),
        {
            "vectors -50%": lambda m, X, y: prune(m, sparsity=0.5),
            "4 bits": lambda m, X, y: quantize(m, bits=4),
            "vectors -30%, 4 bits": lambda m, X, y: quantize(prune(m, sparsity=0.3), bits=4),
            "student of 32, int8": lambda m, X, y: quantize(distill(m, X, y), X),
        },
        seeds=1,
    ),
    "forest": Study(
        summaries(_SPEAKERS),
        plain(msense.ForestClassifier),
        {
            "quantised": lambda m, X, y: quantize(m),
            "trees -50%": lambda m, X, y: prune(m, sparsity=0.5, structure="trees"),
            "nodes -50%": lambda m, X, y: prune(m, X, sparsity=0.5),
        },
    ),
    "gmm": Study(
        features(_SPEAKERS, msense.PLP(8000), rate=8000),
        plain(msense.GMMClassifier),
        {"components -75%": lambda m, X, y: prune(m, sparsity=0.75)},
        seeds=1,
    ),
}


def main(folder: str, *names: str) -> None:
    for name in names or STUDIES:
        print(f"\n{name}:")
        rows = STUDIES[name].rows(Path(folder))
        print("| method | bytes | smaller | stored | smaller | us | faster | accuracy | scratch |")
        for method, row in rows.items():
            gain = {key: rows["original"][key] / row[key] for key in ("bytes", "us")}
            print(
                f"| {method} | {row['bytes']:,.0f} | {gain['bytes']:.1f} | {row['stored']:,.0f} "
                f"| {rows['original']['bytes'] / row['stored']:.1f} | {row['us']:.3g} "
                f"| {gain['us']:.1f} | {row['accuracy']:.2f} | {row['scratch']:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)

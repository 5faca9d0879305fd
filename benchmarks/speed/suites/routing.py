"""Models that choose what to run: cDeepArch's networks, and OMAD behind its artefact detector."""

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
from benchmarks.speed import peers
from benchmarks.speed.harness import Case, plural, same_labels
from scipy import signal
from sklearn.ensemble import RandomForestClassifier

import msense
from msense.applications import OMADClassifier, route
from msense.frontends.spectra import EEG_BANDS

RATE = 256

GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
design (float[batch, 3, 32, 32] x0) => (float[batch, {classes}] y) {{
    {blocks}
    row = Flatten(x3)
    scores = MatMul(row, w3)
    y = Softmax(scores)
}}"""
BLOCK = """
    c{0} = Conv<pads = [1, 1, 1, 1]>(x{0}, w{0})
    r{0} = Relu(c{0})
    x{1} = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r{0})"""


def both(width: int, labels: range) -> tuple[msense.Model, peers.Runner]:
    """A `Design` with random weights, in msense and in ONNX Runtime."""
    blocks = "".join(BLOCK.format(block, block + 1) for block in range(3))
    network = onnx.parser.parse_model(GRAPH.format(classes=len(labels), blocks=blocks))
    kernels = [
        (after, before, 3, 3) for before, after in pairwise([3, width, 2 * width, 4 * width])
    ]
    random = np.random.default_rng([labels.start, labels.stop])
    for number, shape in enumerate([*kernels, (64 * width, len(labels))]):
        weights = random.normal(0, 0.1, shape).astype(np.float32)
        network.graph.initializer.append(onnx.numpy_helper.from_array(weights, f"w{number}"))
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(network, path := Path(folder) / "network.onnx")
        return msense.convert(path, labels=labels), peers.onnx_runtime(path)


def contexts(width: int, count: int) -> Case:
    selector, select = both(width, range(4))
    experts, runners = zip(*(both(width, range(n, n + 5)) for n in range(0, 20, 5)), strict=True)
    model = route(selector, dict(enumerate(experts)))
    X = np.random.default_rng(0).normal(size=(count, 3, 32, 32)).astype(np.float32)

    def theirs() -> np.ndarray:
        chosen = select(X).argmax(axis=1)
        labels = 5 * chosen
        for context in set(chosen.tolist()):
            labels[chosen == context] += runners[context](X[chosen == context]).argmax(axis=1)
        return labels

    name = f"four contexts, width {width}, {plural(count, 'image')}"
    return Case(name, 2, lambda: model.predict(X), {"ONNX Runtime": theirs}, same_labels)


def eeg_features(X: np.ndarray) -> np.ndarray:
    """Those of `OMADClassifier`, in NumPy and SciPy."""
    X = (X - X.mean(axis=2, keepdims=True)).transpose(0, 2, 1)
    hz, density = signal.welch(X, RATE, nperseg=RATE)
    bands = [density[..., (low <= hz) & (hz < high)].sum(-1) for low, high in EEG_BANDS.values()]
    variance, first, second = (np.diff(X, order).var(axis=2) for order in range(3))
    hjorth = variance, np.sqrt(first / variance), np.sqrt(second * variance) / first
    unit = (X - X.mean(axis=2, keepdims=True)) / np.sqrt(RATE * variance)[..., np.newaxis]
    correlations = (unit @ unit.transpose(0, 2, 1))[:, *np.triu_indices(X.shape[1], 1)]
    return np.hstack([*np.log(bands), *hjorth, correlations])


def omad(channels: int, count: int) -> Case:
    """The rival is spared the notch and the detector, which are about half of the work."""
    X = np.random.default_rng(0).normal(size=(max(count, 100), RATE, channels)).astype(np.float32)
    y = np.arange(len(X)) % 2
    model = OMADClassifier(RATE, "forest", select=False, sparsity=0).fit(X, y).model_
    trees = RandomForestClassifier(50, max_depth=5, random_state=0).fit(eeg_features(X), y)
    forest, X = peers.onnx_runtime(peers.as_onnx(trees, zipmap=False)), X[:count]
    return Case(
        f"OMAD with a forest, {channels} channels, {plural(count, 'window')}",
        2,
        lambda: model.predict(X),
        rivals={"SciPy and ONNX Runtime": lambda: forest(eeg_features(X))},
    )


def cases() -> Iterator[Case]:
    yield from (contexts(width, count) for count in (1, 256) for width in (8, 24))
    yield from (omad(14, 1), omad(64, 1), omad(64, 200))

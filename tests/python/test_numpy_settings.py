"""Sweeps give NumPy's numbers and arrays, which must do what Python's numbers and lists do."""

from dataclasses import replace

import numpy as np
import pytest

import msense
from msense import compress, layers
from msense.applications import keyword_spotter, spotting_errors
from msense.planning import read_device, read_link

X = np.random.default_rng(0).normal(size=(24, 6, 2)).astype(np.float32)
y = np.arange(24) % 2
ROWS = X.reshape(24, 12)
DNN = msense.DNNClassifier((4,), epochs=1).fit(ROWS, y).model_


def as_numpy(value):
    if isinstance(value, list):
        return np.array(value)
    return np.int64(value) if isinstance(value, int) else np.float32(value)


def network(*given):
    return msense.NetworkClassifier(given, epochs=1).fit(X, y).model_.to_bytes()


def dense(n):
    return network(layers.Dense(n(4), "linear"), layers.BatchNorm())


def recurrent(n):
    return network(layers.LSTM(n(4), all_steps=True), layers.BatchNorm())


def pool(n):
    return network(layers.Reshape((3, 2, 2)), layers.MaxPool(n([2, 1]), n([1, 1])))


def stack(n):
    return msense.Stack(n(3), channels_first=True)(X[0]).tolist()


def compressed(n):
    student = compress.distill(DNN, ROWS, student=n([3]), shape=n([6, 2]), epochs=n(1))
    return compress.prune(student, sparsity=n(0), layers=n([0, 1])).to_bytes()


def plot(n):
    figure = msense.plot.signal(X[0], n(50), n(["x", "y"]))
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


def plan(n):
    app = msense.App(DNN, interval=n(0.5), limit_ms=n(400.0), batch=n(2))
    device = replace(read_device(), idle_mw=n(2.0))
    link = replace(read_link("wifi"), up_mbps=n(5))
    made = msense.plan(app, device, link, busy={"cpu": n(0.5)}, count=False)
    return made.to_json(), made.reroute([{0: "cpu"}, {0: "dsp"}], [n(1.0), n(3.0)]).to_json()


def spotting(n):
    tones = [np.sin(pitch * np.arange(8000), dtype=np.float32) for pitch in (0.3, 1, 2)]
    data = msense.Dataset(tones * 2, ["a", "b", "c"] * 2, rate=8000)
    small = msense.NetworkClassifier((), epochs=1)
    model = keyword_spotter(
        data, n(["a", "b"]), threshold=n(0.5), rate=n(8000), classifier=small, copies=n(0)
    )
    errors = spotting_errors(model, tones, [(0, 1, "a")], thresholds=[n(0.25)])
    return model.to_bytes(), errors.to_dict()


@pytest.mark.parametrize("call", [dense, recurrent, pool, stack, compressed, plot, plan, spotting])
def test_they_give_the_same_results(call):
    assert call(as_numpy) == call(lambda value: value)

"""Sharing models and streams between threads, and with forked children."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import msense
from msense.targets import WorkerError


@pytest.fixture(scope="module")
def model(voice_pipeline):
    return msense.convert(voice_pipeline)


@pytest.fixture(params=["here", "on a worker", "split"])
def place(request, worker, no_child_is_left):
    placed = []

    def put(model):
        if request.param == "split":
            placed.append(msense.split(model, {0: "cpu", 1: worker}))
        else:
            placed.append(model.on("cpu" if request.param == "here" else worker))
        return placed[-1]

    yield put
    for model in placed:
        model.close()


@pytest.fixture
def threads():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as pool:
        yield pool
    sys.setswitchinterval(before)


def test_threads_that_share_a_stream_take_turns(place, threads, rng):
    """All chunks are alike, so any order of whole pushes gives the same rows."""
    features = msense.convert(msense.PLP(8000))
    chunk = rng.normal(0, 0.1, 1234).astype(np.float32)
    alone, shared = features.stream(), place(features).stream()
    expected = [alone.push(chunk).tobytes() for _ in range(200)]
    given = threads.map(lambda _: shared.push(chunk).tobytes(), range(200))
    assert sorted(given) == sorted(expected)
    assert shared.flush().tobytes() == alone.flush().tobytes()


def test_threads_share_a_model(model, place, threads, voices):
    shared = place(model)
    given = threads.map(lambda clip: shared.run([clip])[0], voices.X)
    np.testing.assert_array_equal(list(given), model.run(voices.X))


def test_threads_share_the_call_for_one_row(threads, rng):
    X = rng.normal(size=(2000, 8))
    model = msense.DNNClassifier((16,), epochs=1).fit(X, X[:, 0] > 0).model_
    given = threads.map(lambda row: model.run(row[None])[0], X)
    np.testing.assert_array_equal(list(given), model.run(X))


def test_a_fork_runs_a_model_that_its_parent_used(model, place, voices, in_a_fork):
    used = place(model)
    expected = used.run(voices.X[:3])
    np.testing.assert_array_equal(in_a_fork(lambda: used.run(voices.X[:3])), expected)
    np.testing.assert_array_equal(used.run(voices.X[:3]), expected)


def test_a_fork_trains_on_threads_after_its_parent_did(rng, in_a_fork):
    X = rng.normal(size=(300, 4))

    def train():
        return msense.ForestClassifier(8, n_jobs=2).fit(X, X[:, 0] > 0).model_.to_bytes()

    assert train() == in_a_fork(train)


def test_a_fork_goes_on_with_a_stream_or_refuses_and_never_disturbs_it(place, voices, in_a_fork):
    features = place(msense.convert(msense.PLP(8000)))
    stream = features.stream()
    stream.push(voices.X[0][:1000])

    def finish():
        try:
            return stream.push(voices.X[0][1000:]).tobytes() + stream.flush().tobytes()
        except WorkerError as error:
            return str(error)

    in_child, in_parent = in_a_fork(finish), finish()
    assert features.run(voices.X[:1])[0].tobytes().endswith(in_parent)
    assert in_child == in_parent if features.target == "cpu" else "open a new stream" in in_child

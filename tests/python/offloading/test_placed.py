import pickle
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import msense
from msense.offloading import FallbackWarning
from msense.targets import WorkerError


def streamed(model, signal, chunk=1000, **options):
    stream = model.stream(**options)
    chunks = (signal[start : start + chunk] for start in range(0, len(signal), chunk))
    decisions = [decision for piece in chunks for decision in stream.push(piece)] + stream.flush()
    return [(decision, decision.scores.tolist()) for decision in decisions]


@pytest.fixture(scope="module")
def speech(voices):
    return np.concatenate(list(voices.X[:6]))


def test_a_cut_at_each_stage_gives_the_same_bits(dnn, voices, worker):
    for stage in range(len(dnn.stages)):
        with msense.split(dnn, {stage: worker}) as placed:
            assert_array_equal(placed.run(voices.X[:3]), dnn.run(voices.X[:3]))
            assert_array_equal(placed.predict(voices.X[3:]), dnn.predict(voices.X[3:]))


def test_a_cut_carries_every_live_value(voices, worker, speech):
    branches = [
        make_pipeline(front, msense.Summary()) for front in (msense.PLP(8000), msense.Pitch(8000))
    ]
    steps = msense.SilenceGate(8000), msense.Join(branches), msense.DNNClassifier((8,), epochs=2)
    model = msense.convert(make_pipeline(*steps).fit(voices.X, voices.y)).windowed(1, 0.4)
    expected = streamed(model, speech)
    for stage in range(len(model.stages) - 1):
        assert streamed(msense.split(model, {stage: worker, stage + 1: "cpu"}), speech) == expected


def test_a_front_end_on_the_dsp_gives_the_same_bits(dnn, voices, hexagon):
    with msense.split(dnn, {0: hexagon, "scale": "cpu"}) as placed:
        assert placed.target == "hexagon > cpu"
        assert_array_equal(placed.run(voices.X[:2]), dnn.run(voices.X[:2]))


def test_the_halves_of_a_cut_stand_alone(dnn, voices, speech):
    for stage in "plp", "summary", "dense":
        head, tail = (pickle.loads(pickle.dumps(half)) for half in msense.cut(dnn, stage))
        assert_array_equal(tail.predict_proba(head.run(voices.X)), dnn.predict_proba(voices.X))
    assert head.nbytes < dnn.nbytes / 2
    windowed = dnn.windowed(1, 0.5)
    head, tail = msense.cut(windowed, "summary")
    assert_array_equal(tail.run(head.run([speech])), windowed.run([speech]))


def test_a_share_sends_that_many_windows(dnn, speech, flaky):
    """The worker lasts for its opening, and for a push and a flush of a quarter of the windows."""
    windowed = dnn.windowed(0.25)
    signal = speech[: 16 * 2000]
    shared = msense.share(windowed, {"cpu": 3, flaky(1 + 2 * 4): 1})
    assert streamed(shared, signal) == streamed(windowed, signal)
    with pytest.raises(WorkerError, match="out of battery"):
        streamed(msense.share(windowed, {"cpu": 3, flaky(2 * 4): 1}), signal)


def test_a_share_of_rows_keeps_their_order(dnn, worker, rng):
    _, tail = msense.cut(dnn, "scale")
    X = rng.normal(size=(101, tail.width))
    with msense.share(tail, {worker: 0.3, "cpu": 0.7, "hexagon": 0}) as shared:
        assert_array_equal(shared.run(X), tail.run(X))


def test_shared_classes_give_the_same_bits(gmm, voices, worker, speech):
    with msense.share_classes(gmm, {worker: 1, "cpu": len(gmm.classes) - 1}) as shared:
        assert_array_equal(shared.predict_proba(voices.X), gmm.predict_proba(voices.X))
        assert streamed(shared, speech, window=1) == streamed(gmm, speech, window=1)


FAILURES = {
    "sys.exit('out of battery')": "out of battery",
    "os.write(1, b'Segmentation fault' * 9); time.sleep(60)": "protocol",
    "time.sleep(60)": "within 1 s",
}


@pytest.mark.parametrize(("then", "cause"), FAILURES.items(), ids=["dies", "babbles", "hangs"])
def test_a_worker_that_fails_ends_the_call_or_is_made_up_for(dnn, speech, flaky, then, cause):
    windowed, where = dnn.windowed(1, 0.3), {0: flaky(20, then), "scale": "cpu"}
    start = time.monotonic()
    with pytest.raises(WorkerError, match=cause):
        streamed(msense.split(windowed, where, deadline=1), speech)
    assert time.monotonic() - start < 30

    placed = msense.split(windowed, where, deadline=1, fallback=True)
    with pytest.warns(FallbackWarning, match=cause):
        assert streamed(placed, speech) == streamed(windowed, speech)
    assert len(placed.fallbacks) == 1


def test_each_call_tries_the_worker_again_and_says_so_again(dnn, voices, flaky):
    for requests in 0, 4:
        with msense.split(dnn, {"plp": flaky(requests)}, fallback=True) as placed:
            for _ in range(2):
                with pytest.warns(FallbackWarning, match="out of battery"):
                    assert_array_equal(placed.run(voices.X), dnn.run(voices.X))
            assert len(placed.fallbacks) == 2


def test_bad_input_is_no_reason_to_fall_back(dnn, voices, worker):
    with msense.split(dnn, {"plp": worker}, fallback=True) as placed:
        with pytest.raises(ValueError, match="clip 1: row 5 has a NaN"):
            placed.run([voices.X[0], np.r_[np.zeros(5), np.nan]])
        with pytest.raises(ValueError, match="too short"):
            placed.run([np.zeros(10)])
        with pytest.raises(ValueError, match="overflowed"):
            placed.run([voices.X[0] * 1e30])
        assert_allclose(placed.run(voices.X), dnn.run(voices.X), rtol=0)
        assert placed.fallbacks == []


def test_a_placed_model_can_be_pickled(dnn, voices, worker):
    with pickle.loads(pickle.dumps(msense.share(dnn, {"cpu": 1, worker: 1}, "scale"))) as copy:
        assert copy.target.startswith("cpu > (50% cpu, 50% command:")
        assert_array_equal(copy.run(voices.X), dnn.run(voices.X))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: msense.split(m, {99: "cpu"}), r"no stage 99, only 0 \(frames\)"),
        (lambda m: msense.split(m, {"gmm": "cpu"}), "no stage 'gmm'"),
        (lambda m: msense.split(m, {0: "cpu", "frames": "cpu"}), "twice"),
        (lambda m: msense.split(m, {1: "toaster"}), "target must be one of"),
        (lambda m: msense.share(m, {"cpu": -1}), "positive"),
        (lambda m: msense.share(m, {"cpu": 0}), "some target"),
        (lambda m: msense.share_classes(m, {"cpu": 1}), "no stage 'gmm'"),
        (lambda m: msense.cut(m, 0), "nothing ahead"),
    ],
)
def test_mistakes_are_named(dnn, call, message):
    with pytest.raises(ValueError, match=message):
        call(dnn)

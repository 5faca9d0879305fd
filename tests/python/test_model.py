import pickle
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import msense


@pytest.fixture(scope="module")
def model(voice_pipeline):
    return msense.convert(voice_pipeline)


@pytest.fixture(scope="module")
def row_model():
    X = np.random.default_rng(0).normal(size=(60, 4))
    return msense.convert(msense.DNNClassifier((8,), epochs=3).fit(X, X[:, 0] > 0))


def test_equals_its_pipeline_after_saving_and_pickling(model, voice_pipeline, voices, tmp_path):
    model.save(tmp_path / "a.msense")
    assert (tmp_path / "a.msense").stat().st_size == model.nbytes
    for copy in msense.load(tmp_path / "a.msense"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict(voices.X), voice_pipeline.predict(voices.X))
        np.testing.assert_array_equal(copy.run(voices.X), voice_pipeline.predict_proba(voices.X))


def test_header_is_as_documented(model):
    data = model.to_bytes()
    expected = (b"msns", 1, len(data), zlib.adler32(data[16:]), 1, 8000, 1, len(model.stages), 1)
    assert struct.unpack_from("<4sIIIIfIII", data) == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not an msense model"),
        (lambda data: data[:-1], "should have"),
        (lambda data: data[:-1] + b"x", "checksum"),
    ],
)
def test_a_damaged_file_is_named(model, tmp_path, damage, message):
    (tmp_path / "a.msense").write_bytes(damage(model.to_bytes()))
    with pytest.raises(ValueError, match=f"a.msense: .*{message}"):
        msense.load(tmp_path / "a.msense")


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones(800), "put a single clip in a list"),
        ([np.ones(800), np.ones(239)], "clip 1 is too short: it has 239 samples.* minimum is 240"),
        ([np.ones(800), np.r_[np.ones(500), np.nan]], "clip 1: row 500 has a NaN"),
        (np.ones((1, 800, 2)), "width 1, not 2"),
        ([msense.Signal(np.ones(800, np.float32), 16000)], r"X\[0\] is sampled at 16000 Hz"),
        ([np.full(800, 1e30) * (-1) ** np.arange(800)], "too large"),
        ([["a", "b"]], "real numbers"),
        (["a.wav"], "not names of files"),
        ("a.wav", "not names of files"),
        (msense.Dataset(np.ones((2, 800)), [0, 1]), "give its .X"),
    ],
)
def test_bad_clips_are_named(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.predict(X)


def test_a_wrong_rate_is_an_error(model, voices):
    with pytest.raises(ValueError, match="16000 Hz, and 8000 Hz is needed"):
        model.predict(voices.X, rate=16000)


def test_no_clips_give_no_labels(model, row_model):
    assert model.predict([]).shape == row_model.predict(np.empty((0, 4))).shape == (0,)


def test_silence_yields_no_decision(voices):
    steps = msense.SilenceGate(), msense.PLP(), msense.GMMClassifier(2)
    model = msense.convert(make_pipeline(*steps).fit(voices.X, voices.y))
    stream = model.stream()
    assert len(stream.push(np.zeros(8000))) == len(stream.flush()) == 0
    with pytest.raises(ValueError, match=r"clip 0 .*silence"):
        model.predict(np.zeros((1, 8000)))


@pytest.mark.parametrize("count", [1, 6, 7, 500])
@pytest.mark.parametrize("dtype", ["f4", "f8", ">f4", "i2", "f2"])
def test_rows_give_one_result_in_any_batch_dtype_or_stride(row_model, count, dtype, rng):
    plain = rng.integers(-4, 4, (500, 4)).astype(np.float32)
    for X in plain[:count].astype(dtype), np.asfortranarray(plain.astype(dtype))[:count]:
        np.testing.assert_array_equal(row_model.run(X), row_model.run(plain)[:count])
        np.testing.assert_array_equal(row_model.predict(X), row_model.predict(plain)[:count])
        np.testing.assert_array_equal(X, plain[:count])


@pytest.mark.parametrize(
    ("X", "message"),
    [(np.ones((1, 3)), "rows x 4"), (np.ones(4), "rows x 4"), (np.full((1, 4), np.inf), "row 0")],
)
def test_bad_rows_are_named(row_model, X, message):
    for call in row_model.run, row_model.predict:
        with pytest.raises(ValueError, match=message):
            call(X)


def test_arrays_pass_without_a_copy():
    script = """import resource, numpy, msense
model = msense.convert(msense.TreeClassifier().fit(numpy.eye(500), numpy.arange(500) % 2))
X = numpy.ones((100000, 500), numpy.float32)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
model.predict(X)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 20_000  # kB, of 200,000


@pytest.mark.parametrize(
    "call",
    [
        lambda given, X: msense.plot.stage_costs(given, X),
        lambda given, X: msense.fine_tune(given, X, [0, 1]),
        lambda given, X: msense.cut(given, 1),
        lambda given, X: msense.split(given, {0: "cpu"}),
        lambda given, X: msense.share(given, {"cpu": 1}),
        lambda given, X: msense.share_classes(given, {"cpu": 1}),
    ],
)
def test_a_pipeline_is_not_taken_for_a_model(call, voice_pipeline, voices):
    with pytest.raises(ValueError, match="model must come from convert or load, not be a Pipeline"):
        call(voice_pipeline, voices.X[:2])


def test_signals_without_a_front_end_are_named(voices):
    with pytest.raises(ValueError, match="differ in length; for signals, put a front end first"):
        msense.DNNClassifier().fit([voices.X[0][:500], voices.X[1][:600]], [0, 1])

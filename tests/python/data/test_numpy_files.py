import numpy as np
import pytest

import msense


@pytest.mark.parametrize("dtype", ["<f2", ">f8", ">i4", "u1", "i2"])
def test_any_type_and_order(tmp_path, dtype):
    values = np.arange(60).reshape(20, 3)
    np.save(tmp_path / "a.npy", np.asfortranarray(values, dtype))
    signal = msense.read_signal(tmp_path / "a.npy", source_rate=50, columns=[2, 0])
    np.testing.assert_array_equal(signal.samples, values[:, [2, 0]].astype(np.float32), strict=True)


def test_int16_sound_is_pcm(tmp_path):
    np.savez(tmp_path / "a.npz", tone=np.array([16384, -32768], np.int16), rate=8000)
    signal = msense.read_signal(tmp_path / "a.npz")
    assert (signal.rate, signal.samples.tolist()) == (8000, [0.5, -1])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.array([{}, []], object), "not Python objects"),
        (np.ones((3, 100)), "3 samples of 100 channels"),
        (np.ones((4, 3, 2)), "samples x channels"),
        (np.array([1, np.nan]), "NaN or an infinity at sample 1"),
        (np.array([1j]), "real numbers"),
        (np.ones(0), "no samples"),
    ],
)
def test_bad_arrays(tmp_path, values, message):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(ValueError, match=rf"a\.npy: .*{message}"):
        msense.read_signal(tmp_path / "a.npy", 50)


def test_rows_of_features(tmp_path, rng):
    X = rng.normal(size=(4, 9)).astype(np.float32)
    np.savez(tmp_path / "a.npz", X=X, y=[b"a", b"b", b"a", b"b"], subject=[1, 1, 2, 2])
    data = msense.load_dataset(tmp_path / "a.npz")
    assert (data.rate, data.y.tolist(), data.groups.tolist()) == (None, [*"abab"], [1, 1, 2, 2])
    np.testing.assert_array_equal(data.X, X)
    assert msense.load_dataset(tmp_path / "a.npz", 20, source_rate=10).X.shape == (4, 18)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": np.ones((2, 9, 3)), "y": [0, 1]}, "give source_rate"),
        ({"X": np.ones((2, 9)), "y": [0, 1, 2]}, r"y has the shape \(3,\)"),
        ({"X": [[1], [np.inf]], "y": [0, 1]}, r"X\[1\] has a NaN"),
        ({"X": np.ones((2, 9))}, "X and y"),
    ],
)
def test_bad_sets(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=rf"a\.npz: .*{message}"):
        msense.load_dataset(tmp_path / "a.npz")


def test_daily_sports(data):
    loaded = msense.load_dataset(data / "daily_sports.npz")
    assert (loaded.rate, loaded.kind) == (25, "motion")
    assert "taken to be motion from its rate" in loaded.notes[0]
    with np.load(data / "daily_sports.npz") as arrays:
        for name in "X", "y", "groups":
            np.testing.assert_array_equal(getattr(loaded, name), arrays[name])

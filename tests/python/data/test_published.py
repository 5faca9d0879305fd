import gzip
import shutil

import numpy as np
import pytest

import msense


def test_wrist_recordings(data):
    loaded = msense.load_dataset(data / "adl_wrist")
    assert (len(loaded), len(set(loaded.y)), len(set(loaded.groups))) == (839, 14, 16)
    assert (loaded.rate, loaded.kind, loaded.names) == (32, "motion", ["x", "y", "z"])
    for X, y, group, file in zip(loaded.X, loaded.y, loaded.groups, loaded.recordings, strict=True):
        assert file.endswith(f"-{y.lower()}-{group}.txt")
        np.testing.assert_allclose(X, np.loadtxt(file) / 21 - 1.5, atol=1e-6)


def test_the_wrist_sets_model_folders_are_copies(tmp_path):
    for folder in "Walk", "Walk_MODEL":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "Accelerometer-2011-01-01-00-00-00-walk-m3.txt").write_text(
            "0 63 21\n"
        )
    loaded = msense.load_dataset(tmp_path)
    assert (loaded.y.tolist(), loaded.X.tolist()) == (["Walk"], [[[-1.5, 1.5, -0.5]]])


def test_eeg_trials(data):
    loaded = msense.load_dataset(data / "eeg_alcohol")
    assert (loaded.X.shape, loaded.rate, loaded.kind) == ((200, 256, 64), 256, "eeg")
    assert len(set(loaded.groups)) == 20
    pairs = {(group[3], y) for group, y in zip(loaded.groups, loaded.y, strict=True)}
    assert pairs == {("a", "alcoholic"), ("c", "control")}
    for i in 0, 199:
        with gzip.open(loaded.recordings[i], "rt") as file:
            _, names, samples, values = np.array([s.split() for s in file if s[0] != "#"]).T
        found = loaded.X[i][samples.astype(int), [loaded.names.index(name) for name in names]]
        np.testing.assert_array_equal(found, values.astype(float).astype(np.float32))


def test_a_trial_is_known_anywhere_and_must_be_whole(data, tmp_path):
    path = tmp_path / "co2a0000370.rd.008.gz"
    shutil.copyfile(data / "eeg_alcohol/co2a0000370" / path.name, path)
    assert msense.read_signal(path, columns=["Fp2"]).samples[:2] == pytest.approx([-7.212, -10.142])
    lines = gzip.decompress(path.read_bytes()).splitlines(keepends=True)
    path.write_bytes(gzip.compress(b"".join(lines[:9] + lines[10:])))
    with pytest.raises(ValueError, match=r"line 10: .*next sample"):
        msense.read_signal(path)

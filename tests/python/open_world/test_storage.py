import os
import struct
import zlib

import numpy as np
import pandas as pd
import pytest

from msense import OpenWorldClassifier
from msense.open_world import Learner


@pytest.fixture
def busy(blobs):
    """With a class learnt, one half learnt and rows that wait."""
    classifier = OpenWorldClassifier(false_rejection=np.float32(0.125)).fit(
        *blobs("sit", "walk", "run")
    )
    classifier.partial_fit(blobs("row")[0]).rename("new 1", "Rudern auf dem Müggelsee")
    classifier.observe(blobs("swim")[0])
    classifier.discover(learn=False)
    classifier.learner_.learn_within(17, 1, timed=False)
    classifier.observe(blobs("ski", count=5)[0])
    return classifier


def test_a_restart_loses_nothing(busy, blobs, tmp_path):
    busy.save(tmp_path / "a")
    resumed = OpenWorldClassifier.load(tmp_path / "a")
    assert resumed.get_params() == busy.get_params()
    more = blobs("ski", count=5)[0]
    for classifier in busy, resumed:
        assert classifier.partial_fit(more).classes_[3:].tolist() == [
            "Rudern auf dem Müggelsee",
            "new 2",
            "new 3",
        ]
    assert resumed.learner_.to_bytes() == busy.learner_.to_bytes()


def test_column_names_are_kept(blobs, tmp_path):
    X, y = blobs("sit", "walk")
    OpenWorldClassifier().fit(pd.DataFrame(X).add_prefix("x"), y).save(tmp_path / "a")
    with pytest.raises(ValueError, match="feature names"):
        OpenWorldClassifier.load(tmp_path / "a").predict(pd.DataFrame(X).add_prefix("z"))


def test_a_full_disk_leaves_the_old_file(busy, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    busy.save(tmp_path / "a")
    before = (tmp_path / "a").read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        busy.forget("sit").save(tmp_path / "a")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_damaged_file_is_refused_or_unharmed(busy, tmp_path):
    path = tmp_path / "a"
    busy.save(path)
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), 29):
        for data in whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]:
            path.write_bytes(data)
            try:
                assert (
                    OpenWorldClassifier.load(path).learner_.to_bytes() == busy.learner_.to_bytes()
                )
            except ValueError as error:
                refused += str(error).startswith(str(path))
    assert refused > 1.9 * len(whole) / 29


def state(version):
    """Written from docs/open-world.md. Every later release must open version 1."""
    body = b"".join(
        [
            struct.pack(
                "<8I6f3I", 2, 4, 8, 3, 16, 1, 0, 2, 0.4, 0.5, 0.11, 0.5, 1.25, 0.9, 1, 0, 1
            ),
            struct.pack("<2f3I", 0.5, 0.25, 0, 0, 0),
            struct.pack("<I16s16s16s", 2, b"?", b"sit", b"walk"),
            struct.pack("<I4f", 2, 0, 0, 10, 0),
            *(struct.pack("<2I3f2I", label, 5, 10000, 100, 0, 0, 0) for label in (0, 1)),
            struct.pack("<I2f3I3I", 1, 0, 9, 7, 0, 0, 0, 0, 0),
        ]
    )
    data = struct.pack("<4s3I", b"msow", version, len(body) + 20, 7) + body
    return data + struct.pack("<I", zlib.adler32(data))


def test_version_1_opens():
    learner = Learner.from_bytes(state(1))
    assert learner.to_bytes() == state(1)
    assert (learner.names, learner.info.queued) == (["sit", "walk", "?"], 1)
    rows = np.float32([[0, 3], [9, 0], [0, -6]])
    np.testing.assert_allclose(learner.novelty(rows), [0.3, 0.1, 0.6], rtol=1e-4)
    assert learner.observe(rows, np.zeros(3, np.uint32)).tolist() == [0, 1, -1]
    with pytest.raises(ValueError, match="version 2"):
        Learner.from_bytes(state(2))

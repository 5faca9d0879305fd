"""Saving, against a real kill and a real lack of room, and loading what others give."""

import os
import pickle
import resource
import signal
import stat
import threading
import zipfile
from contextlib import contextmanager

import pytest

import msense


@pytest.fixture(scope="module")
def model(voice_pipeline):
    return msense.convert(voice_pipeline)


@contextmanager
def room_for(size):
    """A write beyond that many bytes of a file fails part of the way, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_full_disk_leaves_the_old_model(model, tmp_path):
    (tmp_path / "a.msense").write_text("old")
    with pytest.raises(OSError, match=r"too large.*a\.msense"), room_for(1000):
        model.save(tmp_path / "a.msense")
    assert contents(tmp_path) == {tmp_path / "a.msense": b"old"}


def test_a_full_disk_leaves_all_of_the_old_export(model, tmp_path):
    msense.convert(msense.Butterworth(100, 1)).export(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(OSError, match=r"too large.*model\.c"), room_for(model.nbytes):
        model.export(tmp_path, overwrite=True)
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_the_old_report(rng, tmp_path):
    data = msense.Dataset(rng.normal(size=(20, 2)), [0, 1] * 10)
    report = msense.compare({"tree": msense.TreeClassifier()}, data, show_progress=False)
    (tmp_path / "index.html").write_text("old")
    with pytest.raises(OSError, match=r"too large.*index\.html"), room_for(1000):
        report.save(tmp_path)
    assert contents(tmp_path) == {tmp_path / "index.html": b"old"}


@pytest.mark.parametrize("written", [0, 1, 4096, -1])
def test_a_kill_within_the_write_leaves_the_old_model(model, tmp_path, written, in_a_fork):
    def save():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # which ends the process on the spot
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with room_for(written % model.nbytes):
            model.save(tmp_path / "a.msense")

    (tmp_path / "a.msense").write_text("old")
    with pytest.raises(ChildProcessError, match="SIGXFSZ"):
        in_a_fork(save)
    assert (tmp_path / "a.msense").read_text() == "old"


def test_a_link_and_the_permissions_stay(model, tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    model.save(tmp_path / "link")
    assert (tmp_path / "real").read_bytes() == model.to_bytes()
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(model, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=model.save, args=[tmp_path / "pipe"])
    writer.start()
    assert msense.load(tmp_path / "pipe").to_bytes() == model.to_bytes()
    writer.join()
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("load", [msense.load, msense.convert, msense.OpenWorldClassifier.load])
def test_loading_never_runs_a_pickle(load, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (tmp_path / "ran",)

    trap = pickle.dumps(Trap())
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in "settings.json", "embedding.msense", "learner.state":
            archive.writestr(name, trap)
    for name in "a.msense", "a.pickle", "a.joblib":
        (tmp_path / name).write_bytes(trap)
    for path in contents(tmp_path):
        with pytest.raises(ValueError, match=path.name):
            load(path)
    assert not (tmp_path / "ran").exists()
    pickle.loads(trap)
    assert (tmp_path / "ran").exists()

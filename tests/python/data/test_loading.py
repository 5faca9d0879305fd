import numpy as np
import pytest
import soundfile

import msense

INDEX = "path,label,group\nclips/a.wav,NA,007\nclips/b.wav,None,7\nclips/c.wav,007,7.0\n"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.fixture
def clips(tmp_path):
    (tmp_path / "clips").mkdir()
    for number, name in enumerate("abc", 1):
        soundfile.write(tmp_path / f"clips/{name}.wav", np.full(80, number / 8), 8000)
    return tmp_path


@pytest.mark.parametrize(
    "content",
    [
        INDEX,
        INDEX.replace(",", ";").replace("\n", ";\r\n").encode("utf-8-sig"),
        INDEX.replace(",", "\t").encode("utf-16"),
        INDEX.replace(",", " , ").replace("/", "\\"),
        INDEX.replace(",", " "),
        INDEX.replace("path,label,group", "File Name,CLASS,Subject ID"),
        "My clips, all three\nExported,2024-03-05\n\n" + INDEX,
        INDEX.replace("\nclips/b", "\n\n,,\n# not, this, one\nclips/b"),
        INDEX.partition("\n")[2],
    ],
)
def test_an_index_as_people_save_it(clips, content):
    put(clips / "Index.CSV", content)
    data = msense.load_dataset(clips)
    assert (data.y.tolist(), data.groups.tolist()) == (["NA", "None", "007"], ["007", "7", "7.0"])
    assert (data.rate, data.kind, (data.X[:, 0] * 8).tolist()) == (8000, "audio", [1, 2, 3])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("None,7", "None", "line 3 has 2 of 3 cells"),
        ("None,7", ",7", "line 3 has no value for 'label'"),
        ("None,7", "na,7", "line 3: 'na' in 'label' is spelled 'NA'"),
        ("c.wav", "a.wav", "lines 2 and 4 both list"),
        ("label", "mood", "no column label among path, mood, group"),
        ("label,group", "class,activity", "'class' and 'activity' could each be the label"),
    ],
)
def test_a_bad_index(clips, old, new, message):
    with pytest.raises(ValueError, match=rf"index\.csv: .*{message}"):
        msense.load_dataset(put(clips / "index.csv", INDEX.replace(old, new)))


def test_other_column_names(clips):
    index = put(clips / "i.csv", INDEX.replace("label,group", "mood,actor"))
    data = msense.load_dataset(index, label="Actor", group="mood")
    assert (data.y.tolist(), data.groups.tolist()) == (["007", "7", "7.0"], ["NA", "None", "007"])


def test_a_folder_per_class_with_mixed_rates_and_stereo(tmp_path):
    for junk in (
        "a/._1.wav",
        "a/.DS_Store",
        "a/1.txt",
        ".git/x.wav",
        "__MACOSX/a/1.wav",
        "b/deep/.x",
    ):
        put(tmp_path / junk, "junk")
    soundfile.write(tmp_path / "a/1.WAV", np.tile([0.25, 0.75], (1600, 1)), 16000)
    soundfile.write(tmp_path / "b/deep/2.flac", np.full(800, 0.25), 8000)
    data = msense.load_dataset(tmp_path)
    assert (data.y.tolist(), data.groups, data.rate, data.X.shape) == (
        [*"ab"],
        None,
        8000,
        (2, 800),
    )
    assert data.X[:, 400] == pytest.approx([0.5, 0.25], abs=1e-4)
    for fact in "1 with .txt", "mixed down", "from 8000 to 16000 Hz":
        assert fact in " ".join(data.notes)
    assert msense.load_dataset(tmp_path, 4000).X.shape == (2, 400)


def test_channels_line_up_by_name(tmp_path):
    put(tmp_path / "a/1.csv", "acc_x,acc_y,acc_z\n1,2,3\n1,2,3\n")
    put(tmp_path / "b/1.csv", "Acc Z,Acc X,Acc Y\n3,1,2\n3,1,2\n")
    data = msense.load_dataset(tmp_path, 50)
    assert (data.names, data.X.tolist()) == (["acc_x", "acc_y", "acc_z"], [[[1, 2, 3]] * 2] * 2)
    put(tmp_path / "b/2.csv", "acc_x,acc_y,light\n1,2,9\n")
    with pytest.raises(ValueError, match=r"2\.csv: .*only one of them has light, acc_z"):
        msense.load_dataset(tmp_path, 50)
    assert len(msense.load_dataset(tmp_path, 50, columns=["acc_x", "acc_y"])) == 3


def test_phone_logs_share_a_rate_and_their_pieces_a_recording(tmp_path, rng):
    for name, step in ("a/1.csv", 19.6), ("b/1.csv", 20.5):
        ms = np.round(step * np.arange(300) + rng.uniform(0, 9, 300) + 900 * (np.arange(300) > 99))
        put(tmp_path / name, "time,x\n" + "".join(f"{t},1\n" for t in ms))
    data = msense.load_dataset(tmp_path)
    assert (data.rate, "".join(data.y), len(set(data.recordings))) == (50, "aabb", 2)
    assert "split at gaps, 2 in all" in data.notes[-1]
    assert "at line 102" in data.notes[-1]


def test_a_long_table(tmp_path):
    runs = [("01", "walk", 0, 50), ("01", "sit", 2, 50), ("01", "sit", 9, 50), ("1", "sit", 0, 25)]
    rows = [
        f"{who},{what},{start + i / rate},{run},7\n"
        for run, (who, what, start, rate) in enumerate(runs)
        for i in range(2 * rate)
    ]
    path = put(tmp_path / "all.csv", "User,Activity,Timestamp,x,y\n" + "".join(rows))
    data = msense.load_dataset(path)
    assert (data.rate, data.names, data.X.shape) == (25, ["x", "y"], (4, 50, 2))
    np.testing.assert_array_equal(data.X, [[[run, 7]] * 50 for run in range(4)])
    assert list(zip(data.groups, data.y, strict=True)) == [run[:2] for run in runs]
    assert data.recordings.tolist() == [f"{path}:{line}" for line in (2, 102, 202, 302)]
    assert "split at gaps, 1 in all" in data.notes[0]
    assert msense.load_dataset(path, window=1, hop=0.4).X.shape == (12, 25, 2)
    with pytest.raises(ValueError, match="it has a gap: time jumps"):
        msense.read_signal(path)


def test_shuffled_rows_are_not_a_long_table(tmp_path):
    path = put(tmp_path / "all.csv", "x,label\n" + "1,a\n2,b\n" * 9)
    with pytest.raises(ValueError, match="'label' changes on most rows"):
        msense.load_dataset(path, 50)


def test_eye_state(data):
    rows = np.loadtxt(data / "eeg_eye_state.csv", delimiter=",", skiprows=1)
    loaded = msense.load_dataset(data / "eeg_eye_state.csv", source_rate=128)
    assert (loaded.kind, loaded.groups, loaded.names[0]) == ("eeg", None, "AF3")
    assert len(loaded) == 1 + np.count_nonzero(np.diff(rows[:, -1]))
    np.testing.assert_array_equal(np.concatenate(loaded.X), rows[:, :-1].astype(np.float32))
    labels = np.repeat(loaded.y, [len(X) for X in loaded.X])
    np.testing.assert_array_equal(labels.astype(float), rows[:, -1])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"kind": "video"}, "kind must be one of"), ({"hop": 1}, "hop needs a window")],
)
def test_bad_options(clips, options, message):
    with pytest.raises(ValueError, match=message):
        msense.load_dataset(clips, **options)

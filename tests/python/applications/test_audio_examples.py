import runpy

import numpy as np
import pandas as pd
import pytest
import soundfile

from conftest import ROOT


@pytest.fixture
def run(monkeypatch, capsys):
    def run_example(name, *arguments):
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        runpy.run_path(ROOT / "examples" / "applications" / name)
        return capsys.readouterr().out

    return run_example


def some_of(index, labels, count, folder):
    """A smaller index."""
    table = pd.read_csv(index)
    table = table[table.label.isin(labels)].groupby("label").head(count)
    table["path"] = [index.parent / path for path in table.path]
    table.to_csv(folder / f"{index.parent.name}.csv", index=False)
    return folder / f"{index.parent.name}.csv", table


def test_listen(run, data, tmp_path):
    speakers, table = some_of(data / "fsdd/speakers.csv", ["george", "theo"], 60, tmp_path)
    sounds, _ = some_of(data / "esc10/index.csv", ["rain", "dog"], 6, tmp_path)
    emotions, _ = some_of(data / "emodb/index.csv", ["neutral", "sad"], 9, tmp_path)
    speech = [soundfile.read(path)[0] for path in table.path[table.label == "theo"][::4]]
    soundfile.write(tmp_path / "a.wav", np.concatenate(speech), 8000)
    output = run("listen.py", speakers, sounds, emotions, tmp_path / "a.wav")
    assert "0 s: speaker theo" in output
    assert output.endswith("speakers: 1\n")


def test_spot(run, data, tmp_path):
    words, table = some_of(data / "speech_commands/keywords.csv", ["yes", "go"], 40, tmp_path)
    clips = [soundfile.read(table.path[table.label == word].iloc[0])[0] for word in ("go", "yes")]
    soundfile.write(tmp_path / "a.wav", np.pad(np.concatenate(clips), (0, 16000)), 16000)
    (line,) = run("spot.py", words, "yes", tmp_path / "a.wav").splitlines()
    assert line.startswith("yes by 2.")

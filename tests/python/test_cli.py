import json
import shutil

import numpy as np
import pytest
import soundfile

from msense.cli import main


@pytest.fixture
def run(capsys):
    def call(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        captured = capsys.readouterr()
        return captured.out if status == 0 else captured.err.splitlines()[-1]

    return call


def test_compare_without_data_says_that_it_is_synthetic(run):
    output = run("compare")
    assert "synthetic" in output
    assert [line.split()[0] for line in output.splitlines()[1:5]] == ["dnn", "gmm", "svm", "tree"]


def test_compare_gives_the_same_results_in_every_form(run, voice_index, hexagon, tmp_path):
    options = ["--models", "svm,tree", "--targets", "cpu,hexagon", "--sample", 2]
    rows = json.loads(run("compare", voice_index, *options, "--json", "--report", tmp_path / "r"))
    assert rows == json.loads((tmp_path / "r" / "results.json").read_text())
    assert [row["latency_kind"] for row in rows] == ["measured", "modelled"] * 2
    for text in run("compare", voice_index, *options), (tmp_path / "r" / "index.html").read_text():
        for row in rows:
            assert f"{100 * row['accuracy']:.1f}" in text
            assert f"{row['model_bytes']:,}" in text
        assert f"{rows[1]['packets']:,} counted" in text


def test_train_inspect_and_predict(run, voice_index, tmp_path):
    model = tmp_path / "voices.msense"
    run("train", voice_index, "--model", "svm", "-o", model)
    assert "classes: calm, excited, tense, weary" in run("inspect", model)
    files = [tmp_path / "calm" / "0.wav", tmp_path / "excited" / "2.wav"]
    assert run("predict", model, *files) == f"{files[0]}\tcalm\n{files[1]}\texcited\n"
    assert json.loads(run("predict", model, files[0], "--json"))["label"] == "calm"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_text("not sound"), "cannot read"),
        (lambda path: soundfile.write(path, np.zeros(0), 8000), "no samples"),
        (lambda path: soundfile.write(path, np.ones(100) / 2, 8000), "too short"),
        (lambda path: soundfile.write(path, np.full(900, np.nan), 8000, "FLOAT"), "NaN"),
    ],
)
def test_a_bad_recording_is_named(run, voice_index, tmp_path, spoil, message):
    model, path = tmp_path / "a.msense", tmp_path / "tense" / "4.wav"
    run("train", voice_index, "--model", "tree", "-o", model)
    spoil(path)
    for command in ["compare", voice_index, "--models", "gmm"], ["predict", model, path]:
        line = run(*command, status=1)
        assert str(path) in line
        assert message in line


def test_a_missing_emulator_gets_one_line(run, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert "apt install qemu-user" in run("compare", "--targets", "hexagon", status=1)
    assert "needs qemu-hexagon" in run("doctor")


@pytest.mark.parametrize("option", ["--models", "--targets"])
def test_an_unknown_name_lists_the_known(run, option):
    assert "must be one of" in run("compare", option, "abacus", status=1)

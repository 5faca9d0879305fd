import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile

import msense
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
    assert [line.split()[0] for line in output.splitlines()[1:6]] == [
        "dnn",
        "gmm",
        "svm",
        "tree",
        "best",
    ]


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


@pytest.fixture
def voice_model(voice_pipeline, tmp_path):
    msense.convert(voice_pipeline).save(tmp_path / "voices.msense")
    return tmp_path / "voices.msense"


@pytest.mark.parametrize(
    ("option", "cause"), [("--window", "positive"), ("--hop", "needs --window")]
)
def test_a_window_option_of_zero_is_refused(run, voice_model, option, cause):
    assert cause in run("predict", voice_model, "-", option, "0", status=1)


def test_a_pipe_gets_each_decision_while_it_is_still_open(voice_model, voice_pipeline, voices):
    command = [
        sys.executable,
        "-m",
        "msense",
        "predict",
        voice_model,
        "-",
        "--window",
        "1",
        "--json",
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for second, clip in enumerate(voices.X[:4]):
            pcm = (clip[:8000] * 32767).astype(np.int16)
            process.stdin.write(pcm.tobytes()[:101])  # within a sample
            process.stdin.write(pcm.tobytes()[101:])
            line = json.loads(process.stdout.readline())
            assert (line["start"], line["end"], line["label"]) == (
                second,
                second + 1,
                voice_pipeline.predict([pcm])[0],
            )
    assert process.returncode == 0


def test_a_short_pipe_at_another_rate_is_one_clip(run, voice_model, voices, monkeypatch):
    def pipe(data, *options, status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        return run("predict", voice_model, "-", *options, status=status)

    fast = msense.Resample(8000, 16000)(voices.X[2])
    assert (
        pipe(fast.tobytes(), "--format", "f32", "--source-rate", 16000).split("\t")[3]
        == voices.y[2]
    )
    assert "too short" in pipe(b"", status=1)
    assert "raw PCM" in pipe(b"RIFF" + bytes(9000), status=1)


def test_from_a_phone_log_to_timed_decisions(run, tmp_path, rng):
    def log(label, seconds):
        time = np.arange(50 * seconds) / 50
        axes = rng.normal(0, 0.1, (len(time), 3)) + (label == "walk") * np.sin(12 * time)[:, None]
        return pd.DataFrame(
            {"time_ms": time * 1000 + rng.uniform(-2, 2, len(time))}
            | dict(zip("xyz", axes.T, strict=True))
        )

    runs = [
        log(label, 20).assign(Activity=label, Person=person)
        for person in "abc"
        for label in ("sit", "walk")
    ]
    pd.concat(runs).to_csv(tmp_path / "all.csv", sep=";", decimal=",", index=False)
    log("walk", 9).to_csv(tmp_path / "new.csv", index=False)
    assert "Recipe motion" in run("train", tmp_path / "all.csv", "-o", tmp_path / "a.msense")
    lines = [
        line.split("\t")[1:4]
        for line in run("predict", tmp_path / "a.msense", tmp_path / "new.csv").splitlines()
    ]
    assert lines == [["0.0", "4.0", "walk"], ["2.0", "6.0", "walk"], ["4.0", "8.0", "walk"]]
    assert "noise loss" in run("compare", tmp_path / "all.csv", "--stress", "--models", "tree")


def test_a_file_that_cannot_be_written_is_refused_before_the_work(run, voice_index, tmp_path):
    assert "overwrite the original" in run("train", voice_index, "-o", voice_index, status=1)
    assert "is a folder" in run("train", voice_index, "-o", tmp_path, status=1)
    assert "no folder" in run("plan", "a.msense", "--plot", tmp_path / "new" / "a.png", status=1)
    assert "must end in" in run("plan", "a.msense", "--plot", tmp_path / "a.txt", status=1)

"""The Java bindings on the JVM, against Python's results for the same bytes."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import msense
from msense.building.wiring import INPUT, Wiring


@pytest.fixture(scope="module")
def run(java_bindings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    # glibc overwrites what is freed, so that a use after that changes the results.
    environment = os.environ | java_bindings | {"MALLOC_PERTURB_": "165"}
    environment["CLASSPATH"] += f":{folder}"
    driver = Path(__file__).with_name("Driver.java")
    subprocess.check_call(["javac", "-d", folder, driver], env=environment)

    def run(scenario, model, samples, *outputs):
        model.save(folder / "model")
        np.asarray(samples, np.float32).tofile(folder / "samples")
        command = "java", "-Xcheck:jni", "Driver", scenario, "model", "samples", *outputs
        return subprocess.check_output(command, cwd=folder, env=environment).decode().splitlines()

    return run


def assert_same(lines, decisions):
    assert len(lines) == len(decisions) > 0
    for line, wanted in zip(lines, decisions, strict=True):
        start, end, label, probability, scores, _ = line.split("\t")
        np.testing.assert_allclose(
            [float(start), float(end)], np.array([wanted.start, wanted.end], float)
        )
        assert label == str(wanted.label)
        np.testing.assert_equal(np.float32(probability), np.float32(wanted.probability))
        np.testing.assert_array_equal(np.float32(json.loads(scores)), wanted.scores)


def test_sliding_windows_in_any_chunks_with_any_labels(run, rng):
    labels = np.repeat(["sit \N{CHAIR}", "gehen \N{LATIN SMALL LETTER SHARP S}"], 10)
    clips = rng.normal(size=(20, 100, 3)) * np.repeat([0.1, 1], 10)[:, None, None]
    pipeline = make_pipeline(msense.Motion(50, "basic"), msense.DNNClassifier((8,)))
    model = msense.convert(pipeline.fit(clips, labels)).windowed(2, 0.5)
    samples = clips.reshape(-1, 3)
    wanted = model.stream().push(samples)
    assert {decision.label for decision in wanted} == set(labels)
    assert_same(run("chunks", model, samples), 2 * wanted)


def test_several_outputs_share_a_stream_and_keep_their_own_times(run, voice_pipeline, voices):
    each_frame = msense.TreeClassifier().fit([[0], [1]], ["hum", "hiss"]).model_
    each_clip = msense.convert(voice_pipeline)
    wiring = Wiring(1, 8000)
    frames = wiring.through(INPUT, msense.ZeroCrossings(8000))
    windows = wiring.through(INPUT, msense.Windows(8000, 0.5, 0.25), msense.SilenceGate())
    wiring.deliver("unwanted", frames)
    wiring.deliver("frame", wiring.through(frames, each_frame), each_frame.classes)
    wiring.deliver("clip", wiring.through(INPUT, each_clip), each_clip.classes)
    wiring.deliver("window", wiring.through(windows, each_clip), each_clip.classes)
    model, names = wiring.finish(), ["window", "frame", "clip"]
    samples = np.concatenate([voices.X[0], np.zeros(12000), voices.X[9]])

    stream = model.stream(names)
    pushed, flushed = stream.push(samples), stream.flush()
    assert np.diff([decision.start for decision in pushed["window"]]).max() > 0.25  # the silence
    lines = run("chunks", model, samples, *names, "frame")
    assert {line.split("\t")[-1] for line in lines} == set(names)
    for name in names:
        own = [line for line in lines if line.endswith(name)]
        assert_same(own, 2 * (pushed[name] + flushed[name]))


def test_a_clip_of_pcm(run, voice_pipeline, voices):
    model, pcm = msense.convert(voice_pipeline), (voices.X[0] * 32767).astype(np.int16)
    stream = model.stream()
    assert_same(run("pcm", model, pcm / 32768), stream.push(pcm) + stream.flush())


def test_feature_rows_without_probabilities(run, rng):
    rows = rng.normal(size=(40, 5))
    model = msense.convert(msense.SVMClassifier().fit(rows, np.arange(40) % 3))
    assert_same(run("chunks", model, rows), 2 * model.stream().push(rows))


def test_an_output_without_labels(run, voices):
    lines = run("chunks", msense.convert(msense.PLP(8000).fit(voices.X)), voices.X[0])
    assert {line.split("\t")[2] for line in lines} == {"null"}
    frames = [json.loads(line.split("\t")[4]) for line in lines]
    np.testing.assert_array_equal(np.float32(frames), [*msense.PLP(8000)(voices.X[0])] * 2)


def test_misuse_throws_and_a_stream_outlives_its_model(run, voice_pipeline, voices):
    model = msense.convert(voice_pipeline)
    *bad, closed_model, label, closed_stream = run("misuse", model, voices.X[0])
    causes = "model", "8000 Hz, not 16000", "[label], not mood", "long", "NaN", "0 to 4, not 5"
    for line, cause in zip(bad, causes, strict=True):
        assert line.startswith("IllegalArgumentException")
        assert cause in line
    assert closed_model == "IllegalStateException: the model is closed"
    assert label == model.predict(voices.X[:1])[0]
    assert closed_stream == "IllegalStateException: the stream is closed"


def test_threads_closing_and_collecting_change_no_result(run, voice_pipeline, voices):
    assert run("stress", msense.convert(voice_pipeline), voices.X[0]) == ["60 of 60"]

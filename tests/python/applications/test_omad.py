import runpy
import subprocess

import mne
import numpy as np
import pytest
from scipy import signal, stats
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split

import msense
from conftest import ROOT
from msense import _native as native
from msense.applications import (
    ArtefactDetector,
    ArtefactFeatures,
    OMADClassifier,
    simulate_artefact,
)


@pytest.fixture(scope="module")
def trials(data):
    return msense.load_dataset(data / "eeg_alcohol")


@pytest.fixture(scope="module")
def halves(trials):
    """The paper's random split: X and y to train on, then to test on."""
    parts = train_test_split(trials.X, trials.y, test_size=0.3, random_state=0, stratify=trials.y)
    return parts[::2], parts[1::2]


@pytest.fixture(scope="module")
def detector(halves):
    return ArtefactDetector(256).fit(halves[0][0])


@pytest.fixture(scope="module")
def fitted(halves):
    return OMADClassifier(256).fit(*halves[0])


def test_the_features_match_scipy_and_ignore_unit_offset_and_order(trials, rng):
    clip = trials.X[1].astype(float)
    bands = [
        signal.sosfilt(signal.butter(2, band, "bandpass", fs=256, output="sos"), clip - clip[0], 0)
        for band in [(20, 40), (8, 20), (1, 8)]
    ]
    levels = np.percentile(np.log(np.std(bands, axis=1)), [50, 100, 75], axis=1)
    shapes = [measure(band) for band in bands for measure in (stats.skew, stats.kurtosis)]
    expected = np.append(levels - levels.mean(), np.percentile(shapes, [50, 0, 100, 75], axis=1))
    for same in clip, 1e-6 * clip, clip + 4000, clip[:, rng.permutation(64)]:
        assert ArtefactFeatures(256)(same) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("rate", [128, 1000])
def test_simulated_artefacts_are_as_documented(rate, rng):
    clip = rng.normal(size=(20 * rate, 3)).astype(np.float32)
    for seed in range(20):
        blink, muscle = (simulate_artefact(clip, rate, k, seed) - clip for k in ("blink", "muscle"))
        assert 4.8 < np.abs(blink).max() < 31
        assert 0.18 < np.sum(np.abs(blink).max(axis=1) > 0) / rate < 0.51
        burst = muscle[np.abs(muscle).max(axis=1) > 0]
        assert 0.5 < np.sqrt(np.mean(burst**2, axis=0) / (3 / 8)).max() < 14
        hz, power = signal.periodogram(muscle, rate, axis=0)
        assert power[hz < 8].sum() < 0.1 * power.sum()
    assert np.array_equal(simulate_artefact(clip[:, 0], rate), simulate_artefact(clip[:, 0], rate))


def test_real_blinks_from_another_headset_are_found(detector, data):
    path = data / "formats" / "edf" / "S001R01.edf"
    raw = mne.io.read_raw_edf(path, preload=True, verbose=False)
    events = mne.preprocessing.find_eog_events(raw, ch_name=["Fp1.", "Fp2."], verbose=False)
    times = events[:, 0] / raw.info["sfreq"]
    samples = msense.read_signal(path, rate=256).samples[: 60 * 256]
    decisions = detector.model_.stream(window=1, hop=0.2).push(samples)
    flagged = np.array([decision.label == "artefact" for decision in decisions])
    distances = np.abs(times - np.array([[decision.start + 0.5] for decision in decisions]))
    assert np.mean([flagged[near].any() for near in (distances < 0.4).T]) >= 0.8
    assert flagged[distances.min(axis=1) > 1].mean() < 0.1


def test_a_dead_headset_is_an_artefact_and_fewer_channels_will_do(detector, halves):
    assert set(detector.predict([np.zeros((256, 64)), np.full((256, 64), 4000)])) == {"artefact"}
    X = halves[1][0][:, :, :14]
    blinks = [simulate_artefact(clip, 256, seed=seed) for seed, clip in enumerate(X)]
    model = detector.for_channels(14)
    assert np.mean(model.predict(blinks) == "artefact") > 0.7
    assert np.mean(model.predict(X) == "clean") > 0.7
    with pytest.raises(ValueError, match="64 channels takes no more"):
        detector.for_channels(65)


@pytest.mark.parametrize("classifier", ["forest", "svm", "cnn"])
def test_each_classifier_learns_and_is_pruned(classifier, detector, halves):
    (X, y), (test, truth) = ((X[:, :, ::4], y) for X, y in halves)
    settings = {"rate": 256, "classifier": classifier, "detector": FrozenEstimator(detector)}
    whole, pruned = (OMADClassifier(**settings, sparsity=s).fit(X, y) for s in (0, 0.5))
    predicted = pruned.predict(test)
    assert np.mean((predicted == truth)[predicted != "artefact"]) > 0.7
    assert pruned.model_.nbytes < 0.9 * whole.model_.nbytes


def test_the_classifier_never_runs_on_an_artefact(fitted, halves, hexagon):
    X, y = halves[1]
    predicted = fitted.predict(X)
    assert np.array_equal(predicted == "artefact", fitted.model_.predict(X, "artefact") != "clean")
    assert np.mean((predicted == y)[predicted != "artefact"]) > 0.85
    assert 0.8 < fitted.kept_.mean() < 1

    pair = X[[np.argmax(predicted == "artefact"), np.argmax(predicted != "artefact")]]
    with fitted.model_.on(hexagon) as moved:
        ticks = moved.profile(pair).ticks
        assert moved.predict_proba(pair) == pytest.approx(fitted.predict_proba(pair), abs=1e-4)
    layers = ticks[:, [stage.kind == "dense" for stage in fitted.model_.stages]]
    assert (layers > 0).sum(axis=1).tolist() == [3, 3 + 7]


def test_the_notch_is_a_least_squares_fit_to_each_second(rng):
    builder = native.builder_new(3, 250)
    native.add_hum_notch(builder, 49.3)
    notch = msense.Model(native.builder_finish(builder))
    clip = 4000 + rng.normal(size=(830, 3)).astype(np.float32)
    expected = []
    for block in np.split(clip.astype(float), [250, 500]):
        angles = 2 * np.pi * 49.3 / 250 * np.arange(len(block))
        waves = np.column_stack([np.cos(angles), np.sin(angles), np.ones(len(block))])
        expected.append(block - waves[:, :2] @ np.linalg.lstsq(waves, block)[0][:2])
    assert notch.run([clip])[0] == pytest.approx(np.concatenate(expected), abs=5e-4)
    assert np.array_equal(notch.run([clip[:2]])[0], clip[:2])


def test_the_notch_keeps_hum_from_changing_decisions(fitted, halves):
    X = halves[1][0]
    phases = np.linspace(0, 6, 64)
    hum = 10 * np.sin(2 * np.pi * 50 * np.arange(256)[:, np.newaxis] / 256 + phases)
    deaf = OMADClassifier(256, mains=()).fit(*halves[0])
    same = [np.mean(each.predict(X + hum) == each.predict(X)) for each in (fitted, deaf)]
    assert same[0] > 0.9 > same[1]


def test_it_saves_streams_offloads_and_exports(fitted, halves, worker, tmp_path):
    X = halves[1][0]
    expected = fitted.predict_proba(X)
    assert set(fitted.predict(X)) == {"alcoholic", "artefact", "control"}
    msense.convert(fitted).save(tmp_path / "a.msense")
    model = msense.load(tmp_path / "a.msense").windowed(1)
    recording = X.reshape(-1, 64)
    with msense.split(model, {0: worker, "route": "cpu"}) as placed:
        for stream in model.stream(), placed.stream():
            decisions = [d for chunk in np.array_split(recording, 37) for d in stream.push(chunk)]
            assert np.array_equal([decision.scores for decision in decisions], expected)

    model.export(tmp_path / "c")
    sources = [*tmp_path.glob("c/*.c"), *tmp_path.glob("c/msense/*.c")]
    subprocess.check_call(["cc", *sources, "-lm", "-o", tmp_path / "model"])
    lines = subprocess.check_output([tmp_path / "model", "-"], input=recording.tobytes())
    assert lines.decode().split()[::2] == fitted.predict(X).tolist()


def test_one_channel_uneven_windows_and_numbered_classes(rng):
    y = np.arange(40) % 2
    X = [
        rng.normal(size=n) + 2 * np.sin(np.arange(n) * (0.5 + label))
        for n, label in zip(rng.integers(100, 130, 40), y, strict=True)
    ]
    fitted = OMADClassifier(100, msense.TreeClassifier(), sparsity=0).fit(X, y)
    assert fitted.classes_.tolist() == [-1, 0, 1]
    assert np.array_equal(fitted.predict(X), np.where(fitted.kept_, y, -1))
    plain = OMADClassifier(100, "svm", mains=(), detector=False, select=False).fit(X, y)
    assert np.array_equal(plain.predict(X), y)


def test_bad_input_is_named(rng):
    X, y = rng.normal(size=(12, 128, 3)), np.array(["a", "b"] * 6)
    quick = ArtefactDetector(128, sparsity=0)
    for settings, arguments, message in [
        ({"classifier": "knn"}, (X, y), "classifier must be one of forest, svm, mlp, cnn"),
        ({}, (X, y[1:]), "12 windows, and y has 11"),
        ({}, (0 * X, y), "every window is flat"),
        ({}, (X * (y == "a")[:, np.newaxis, np.newaxis], y), "class 'b' has an artefact"),
        ({}, (X[:, :100], y), "too short"),
        ({"artefact_label": "a"}, (X, y), "another artefact_label"),
        ({"rate": 64, "detector": True}, (X, y), "at least 100 Hz"),
        ({"detector": ArtefactDetector(128, quiet=2)}, (X, y), "quiet must be a share"),
        ({"detector": ArtefactDetector(256)}, (X, y), "256 Hz"),
    ]:
        settings = {"rate": 128, "classifier": "forest", "detector": quick} | settings
        with pytest.raises(ValueError, match=message):
            OMADClassifier(**settings).fit(*arguments)


def test_the_example(data, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "applications" / "omad.py"))["main"](
        data / "eeg_alcohol"
    )
    assert [len(line.split()) for line in capsys.readouterr().out.splitlines()] == [11, 11]
    assert "artefact" in msense.load("omad.msense").outputs

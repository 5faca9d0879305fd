import subprocess
import sys

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import msense


def pushed(stream, x, rng, most=20000):
    cuts = np.cumsum(rng.integers(0, most, 2 * len(x) // most + 9))
    return [*(stream.push(chunk) for chunk in np.split(x, cuts[cuts < len(x)])), stream.flush()]


@pytest.mark.parametrize(
    ("steps", "channels"),
    [
        ((msense.PLP(8000), msense.Normalize()), 1),
        (
            (
                msense.Notch(256),
                msense.Butterworth(256, 0.5, 45),
                msense.Windows(256, 2, 0.7),
                msense.BandPower(256),
            ),
            8,
        ),
        (
            (
                msense.Windows(50, 4, 1),
                msense.Butterworth(50, high=10, zero_phase=True),
                msense.Motion(50),
            ),
            3,
        ),
    ],
    ids=["audio", "eeg", "motion"],
)
def test_an_hour_long_stream_has_the_bits_of_one_call(steps, channels, rng):
    x = rng.standard_normal((3600 * steps[0].rate, channels), np.float32) / 10
    steps[0].fit([x[:9]])
    model = msense.convert(make_pipeline(*steps))
    whole = model.run([x])
    assert whole.size > 100_000
    assert np.concatenate(pushed(model.stream(), x, rng)).tobytes() == whole.tobytes()


def test_decisions_are_timed_and_equal_those_for_the_windows_as_clips(voice_pipeline, voices, rng):
    x = np.concatenate(voices.X[:6])
    expected = voice_pipeline.predict_proba(msense.Windows(8000, 1, 0.25)(x))
    stream = msense.convert(voice_pipeline).stream(window=1, hop=0.25)
    for _ in range(2):  # time starts again after a flush
        decisions = [decision for part in pushed(stream, x, rng, 5000) for decision in part]
        assert [(d.start, d.end) for d in decisions] == [
            (i / 4, i / 4 + 1) for i in range(len(expected))
        ]
        assert [d.label for d in decisions] == list(
            voice_pipeline.classes_[expected.argmax(axis=1)]
        )
        assert [d.probability for d in decisions] == list(expected.max(axis=1))


def test_silent_windows_are_skipped_and_the_clock_goes_on(voices, hexagon):
    steps = msense.SilenceGate(), msense.PLP(), msense.Summary(), msense.TreeClassifier()
    model = msense.convert(make_pipeline(*steps).fit(voices.X, voices.y)).windowed(0.5)
    x = np.r_[voices.X[0][:4000], np.zeros(8000), voices.X[9][:5000]]
    for target in "cpu", hexagon:
        assert [decision.start for decision in model.on(target).stream().push(x)] == [0, 1.5]
    with pytest.raises(ValueError, match="window 1 gives no result"):
        model.predict([x])
    with pytest.raises(ValueError, match=r"clip 1 is too short.* 4000"):
        model.predict([x[:4000], x[:3999]])


def test_decisions_for_each_frame_are_timed_by_the_frame_rate(rng):
    classifier = msense.TreeClassifier().fit([[0], [1]], ["hum", "hiss"])
    model = msense.convert(make_pipeline(msense.ZeroCrossings(8000), classifier))
    decisions = model.stream().push(np.r_[np.ones(800), (-1) ** np.arange(800)])
    assert next(d.start for d in decisions if d.label == "hiss") == pytest.approx(0.09)


def test_a_clip_is_timed_as_a_whole_and_rows_of_features_are_not_timed(voice_pipeline, voices):
    stream = msense.convert(voice_pipeline).stream()
    (clip,) = stream.push(voices.X[0][:6000]) + stream.flush()
    assert (clip.start, clip.end) == (0, 0.75)
    plain = msense.TreeClassifier().fit([[0], [1]], ["hum", "hiss"]).model_
    routed = msense.applications.route(plain, {"hum": "low", "hiss": "high"})
    for model in plain, routed:
        assert [(d.start, d.end) for d in model.stream().push([[0], [1]])] == [(None, None)] * 2


def test_windows_must_come_before_a_gate():
    with pytest.raises(ValueError, match="before any gate"):
        msense.convert(make_pipeline(msense.SilenceGate(), msense.Windows(8000, 1)))


def test_memory_does_not_grow_with_the_length_of_a_stream(voice_pipeline, tmp_path):
    msense.convert(voice_pipeline).save(tmp_path / "a.msense")
    script = """import resource, sys, numpy, msense
stream = msense.load(sys.argv[1]).stream(window=2, hop=1)
chunk = numpy.random.default_rng().normal(0, 0.1, 4000)
for seconds in 60, 7200:
    for _ in range(2 * seconds):
        stream.push(chunk)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"""
    early, late = map(
        int, subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.msense"]).split()
    )
    assert late - early < 500  # kB; the samples were 230,000

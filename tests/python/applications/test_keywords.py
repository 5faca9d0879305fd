import numpy as np
import pandas as pd
import pytest
from benchmarks.applications import spotting
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

import msense
from msense import _native as native
from msense.applications import keyword_spotter, spotting_errors
from msense.applications.keyword_windows import windows_of_stream
from msense.applications.recordings import sound_clips
from msense.building.wiring import INPUT, Wiring

RATE = 8000


def whistle(start_hz, end_hz):
    hz = np.linspace(start_hz, end_hz, RATE // 2)
    return np.pad(0.2 * np.sin(2 * np.pi * np.cumsum(hz) / RATE), RATE // 4)


WORDS = {"up": whistle(500, 1500), "low": whistle(300, 300), "other": whistle(2500, 3000)}


def sentence(words):
    return np.concatenate([WORDS.get(word, np.zeros(RATE)) for word in words.split()])


@pytest.fixture(scope="module")
def whistles():
    return msense.Dataset(list(WORDS.values()) * 30, list(WORDS) * 30, rate=RATE)


@pytest.fixture(scope="module")
def spotter(whistles):
    small = msense.NetworkClassifier(epochs=15)
    return keyword_spotter(
        whistles, ["up", "low up"], rate=RATE, span=2, threshold=0.6, classifier=small, copies=2
    )


def test_confidence_follows_its_definition(rng):
    probabilities = rng.dirichlet(np.ones(4), 60)
    powers = np.array([[0, 1, 0, 0], [0, 0.5, 0, 0.5]])
    wiring = Wiring(4, 0)
    value = wiring.add(wiring.add(INPUT, native.add_apart), native.add_confidence, powers, 3, 10)
    peaks = pd.DataFrame(probabilities).rolling(3, 1).mean().rolling(10, 1).max().to_numpy()
    found, _ = wiring.rows(value, [probabilities.astype(np.float32)])
    assert_allclose(found, np.prod(peaks[:, None] ** powers, axis=2), rtol=1e-5)


def test_each_phrase_is_reported_once_and_in_time(spotter, worker):
    samples = sentence("- other up - - - low - - - other low up - -")
    heard = spotter.stream().push(samples)
    assert [d.label for d in heard if d.label == "up"] == ["up", "up"]
    assert [int(d.end - 0.5) for d in heard if d.label == "up"] == [2, 12]
    assert [int(d.end - 0.5) for d in heard if d.label == "low up"] == [12]

    last_layer = len(spotter.stages) - 3
    stream = msense.split(spotter, {last_layer: worker}).stream()
    assert [d for chunk in np.array_split(samples, 77) for d in stream.push(chunk)] == heard


def test_a_clip_of_one_window_is_enough(spotter):
    assert spotter.predict([WORDS["up"]]).tolist() == ["up"]


def test_the_network_rests_in_silence(spotter):
    layers = [i for i, stage in enumerate(spotter.stages) if stage.kind == "dense"]
    assert spotter.profile([sentence("- - -")]).ticks[:, layers].sum() == 0


def test_errors_are_counted_against_what_was_said(spotter):
    said = [(1, 2, "up"), (5, 6, "up")]  # but the second is not there, and one at 9 s is
    chunks = np.array_split(sentence("- up - - - - - - - up - -"), 9)
    row = spotting_errors(spotter, chunks, said, thresholds=[0.6]).iloc[0]
    assert row.misses == 0.5
    assert row.false_alarms_per_hour == pytest.approx(3600 / 12, rel=0.02)


def test_bad_settings_are_named(whistles):
    with pytest.raises(ValueError, match="no clip is labelled 'down'"):
        keyword_spotter(whistles, ["up down"])
    with pytest.raises(ValueError, match="must be a list"):
        keyword_spotter(whistles, "up")
    margins = make_pipeline(msense.Summary(), msense.SVMClassifier())
    with pytest.raises(ValueError, match="must give probabilities"):
        keyword_spotter(whistles, ["up"], rate=RATE, classifier=margins, copies=0)


def test_real_words_are_spotted_in_half_an_hour_of_other_people_and_sounds(data):
    table, _ = spotting(data, ["yes", "stop"], copies=1, passes=1)
    row = table.set_index("threshold").loc[0.9]
    assert row.misses < 0.35
    assert row.false_alarms_per_hour < 40


@pytest.mark.parametrize("rate", [8000, 11025])
def test_training_windows_hold_their_word_where_a_hop_is_no_whole_number_of_samples(rate, rng):
    beep = np.pad(np.sin(np.arange(rate // 10), dtype=np.float32), rate // 2)
    front = msense.LogMel(rate, frame_ms=30, hop_ms=20)
    windows, labels = windows_of_stream([beep] * 256, np.ones(256, int), front, 49, rng)
    loudest = windows[labels == 1].max(axis=2).argmax(axis=1)
    assert np.abs(loudest - 24).max() <= 12


def test_pcm_at_another_rate_is_scaled_as_floats_are():
    pcm = np.int16(WORDS["up"] * 32768)
    given = (msense.Dataset([clip], ["up"], rate=RATE) for clip in (pcm, pcm / 32768))
    assert_allclose(*(sound_clips("data", data, 2 * RATE)[0][0] for data in given), atol=1e-6)

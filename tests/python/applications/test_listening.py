import subprocess

import numpy as np
import pytest
from benchmarks.applications import RATE, Listening, labels, played
from numpy.testing import assert_allclose, assert_array_equal

import msense
from msense.applications import enrol, listener


@pytest.fixture(scope="module")
def study(data):
    return Listening.train(data)


@pytest.fixture(scope="module")
def day(study):
    """Two windows each of silence, of a sound, and then eight of each of two speakers."""
    first, second = (played(clips)[: 24 * RATE] for clips in list(study.speakers.values())[:2])
    sound = played(study.sounds["rain"])[: 6 * RATE]
    return np.concatenate([np.zeros(6 * RATE, np.float32), sound, first, second])


def transcript(model, samples, chunk):
    stream, heard = model.stream(model.outputs), {name: [] for name in model.outputs}
    for start in range(0, len(samples), chunk):
        for name, results in stream.push(samples[start : start + chunk]).items():
            heard[name] += [r[0] if name == "count" else (r.start, r.label) for r in results]
    return heard


def test_classes_hold_for_new_people_and_sounds(study):
    found = study.classification()
    assert min(found["speech, from another corpus"], found["other sounds"]) > 95
    assert min(found["emotion"], found["ambient"]) > 75
    assert found["gender"] > 65
    assert found["gender"] + found["gender undecided"] > 95


def test_enrolled_speakers_are_known_and_strangers_are_not(study):
    found = study.identification(study.speakers)
    assert found["enrolled"] > 70
    assert found["strangers"] > 90


def test_two_to_eight_speakers_are_counted_to_within_one(study):
    counts = study.counts(study.speakers)
    assert set(counts.speakers) == set(range(2, 9))
    assert counts.error.mean() <= 1


def test_gates_decide_what_runs(study, day):
    heard = transcript(study.model, day, 999)
    assert heard["speech"] == [(start, start >= 12) for start in range(6, 60, 3)]
    assert heard["ambient"] == [(6, "rain"), (9, "rain")]
    for name in ("emotion", "speaker", "gender"):
        assert [start for start, _ in heard[name]] == list(range(12, 60, 3))
    assert (heard["count"][0], heard["count"][-1]) == (1, 2)
    assert [stage.kind for stage in study.model.stages].count("plp") == 1


def test_the_count_starts_again_with_each_clip(study, day):
    once = study.model.stream("count").push(day[12 * RATE :])
    assert_array_equal(study.model.run([day[12 * RATE :]] * 2, "count"), np.tile(once, (2, 1)))


def test_it_saves_and_offloads_like_any_model(study, day, worker, hexagon, tmp_path):
    expected = transcript(study.model, day, len(day))
    study.model.save(tmp_path / "ears.msense")
    model = msense.load(tmp_path / "ears.msense")
    kinds = [stage.kind for stage in model.stages]
    places = {kinds.index("gmm"): worker, kinds.index("count"): "cpu", kinds.index("pitch"): worker}
    for moved in (model, msense.split(model, places)):
        assert transcript(moved, day, 5000) == expected
    part = day[9 * RATE : 15 * RATE]
    assert transcript(model.on(hexagon), part, 4000) == transcript(model, part, 4000)


def test_it_exports(study, tmp_path):
    study.model.export(tmp_path)
    sources = [*tmp_path.glob("*.c"), *tmp_path.glob("msense/*.c")]
    subprocess.check_call(["cc", *sources, "-lm", "-o", tmp_path / "ears"])
    assert subprocess.check_output(tmp_path / "ears", text=True) == "self-test passed\n"


def test_enrolling_changes_no_other_speaker_or_output(study, day):
    clips = next(iter(study.speakers.values()))
    grown = enrol(study.model, "new", clips)
    assert set(labels(grown, "speaker", day[12 * RATE : 36 * RATE])) - {"unknown"} == {"new"}
    before, after = (model.run([day[36 * RATE :]], "speaker") for model in (study.model, grown))
    assert_allclose(after[:, :-1] / after[:, :1], before / before[:, :1], rtol=1e-4, atol=1e-30)
    assert transcript(grown, day, 7000)["emotion"] == transcript(study.model, day, 7000)["emotion"]
    with pytest.raises(ValueError, match="nothing to learn"):
        enrol(study.model, "rain", study.sounds["rain"][:1])


def test_bad_data_is_named(voices, rng):
    noise = msense.Dataset(0.1 * rng.normal(size=(4, 32000)), ["a", "a", "b", "b"], rate=8000)
    model = listener(speakers=voices, sounds=noise, applications=["gender"])
    assert list(model.outputs) == ["gender", "speech"]
    with pytest.raises(ValueError, match="not 'emotion'"):
        listener(speakers=voices, sounds=noise, applications=["emotion"])
    with pytest.raises(ValueError, match="sounds: the clips of 'a' do not fill one window"):
        listener(speakers=voices, sounds=noise, window=9)
    with pytest.raises(ValueError, match=r"sounds must be an msense\.Dataset"):
        listener(speakers=voices, sounds=noise.X)

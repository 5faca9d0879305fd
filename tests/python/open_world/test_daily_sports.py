"""On real data, with only the people whom the study in benchmarks/ trains on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from benchmarks import open_world as study
from examples.open_world import run as example

from msense.open_world import Learner

KNOWN = np.arange(1, 10)


@pytest.fixture(scope="module")
def splits(data):
    return study.splits(data, "training")


def test_new_people_are_rarely_rejected_and_new_activities_score_higher(splits):
    means = pd.DataFrame([study.rejection(split, KNOWN) for split in splits]).mean()
    assert means["AUROC"] > 0.93
    assert 3 < means["false rejection"] < 8


def test_a_wearers_new_activities_are_discovered(splits):
    runs = []
    for split in splits:
        start, heard = split.fit(KNOWN), split.testing & (split.clip < study.HEARD)
        runs += [
            study.increments(start, split, order, heard, split.testing & ~heard)
            for order in study.class_orders(count=4)
        ]
    means = pd.DataFrame(runs).mean()
    assert means["discovered"] >= 8
    assert means["spurious"] <= 3
    assert means["old classes lose"] <= 3


def test_people_who_share_a_learner_share_its_classes(splits):
    split = splits[0]
    split = replace(split, training=split.people <= 3, testing=np.isin(split.people, (4, 5)))
    start, heard = split.fit(KNOWN), split.testing & (split.clip < study.HEARD)
    means = pd.DataFrame(
        study.increments(start, split, order, heard, split.testing & ~heard, "wearers")
        for order in study.class_orders(count=4)
    ).mean()
    assert means["discovered"] >= 8
    assert means["spurious"] <= 3
    assert means["old classes lose"] <= 3


def test_a_cortex_m4_learns_in_128_kb_as_this_processor_does(data, emulators):
    motion, classifier, clips, truth = example.prepare(data / "daily_sports.npz")
    verdicts, state, run = example.wear(motion, classifier, clips)
    assert run.sizes.ram <= 128 * 1024
    assert np.mean(verdicts[:20] == "unknown") > 0.8
    assert np.mean(verdicts[-30:] == np.repeat(["new 1", "new 2", "new 3"], 10)) > 0.9
    assert len(set(truth[-30:])) == 3

    rows = motion.transform(clips)
    here = [
        (classifier.observe(part), classifier.discover())[0]
        for part in np.split(rows, [30, 60, 90, 120])
    ]
    assert np.mean(np.concatenate(here) == verdicts) > 0.97
    resumed = Learner.from_bytes(state).snapshot(classifier.embedding_)
    np.testing.assert_allclose(resumed.run(rows), classifier.model_.run(rows), rtol=1e-3)

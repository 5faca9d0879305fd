import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import msense
from msense import OpenWorldClassifier

KNOWN = "sit", "walk", "run"
NETWORK = msense.DNNClassifier((32,), epochs=40, learning_rate=0.01)
each_learner = pytest.mark.parametrize(
    "settings",
    [
        {},
        {"method": "openmax", "network": NETWORK},
        {"method": "threshold", "network": NETWORK, "exemplars": 10},
    ],
    ids=["evm", "retraining", "exemplars"],
)


@parametrize_with_checks([OpenWorldClassifier()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def test_it_rejects_discovers_and_takes_names(blobs):
    classifier = OpenWorldClassifier().fit(*blobs(*KNOWN))
    new, _ = blobs("row", "swim", "ski")
    assert set(classifier.observe(new)) == {"unknown"}
    assert (classifier.unknown_score(new) > classifier.threshold_).all()
    assert classifier.discover().tolist() == ["new 1", "new 2", "new 3"]
    classifier.rename("new 1", "row").merge("new 2", into="run").forget("new 3")
    assert classifier.classes_.tolist() == ["run", "sit", "walk", "row"]
    for blob, answer in ("sit", "sit"), ("row", "row"), ("swim", "run"), ("ski", "unknown"):
        assert np.mean(classifier.predict(blobs(blob)[0]) == answer) > 0.8


def test_a_long_stream_gives_each_class_once_and_loses_no_rows(blobs, rng):
    classifier = OpenWorldClassifier(queue=128).fit(*blobs(*KNOWN))
    X, _ = blobs(*KNOWN, "row", "swim", count=1000)
    assert len(classifier.partial_fit(rng.permutation(X)).classes_) == 5
    assert classifier.learner_.info.dropped_rows == 0


def test_one_new_activity_alone_is_one_class(blobs):
    classifier = OpenWorldClassifier().fit(*blobs(*KNOWN))
    assert classifier.partial_fit(blobs("row", count=300)[0]).classes_[3:].tolist() == ["new 1"]


def test_people_who_are_named_share_a_class_even_after_a_restart(blobs, rng, tmp_path):
    start = OpenWorldClassifier(scaling="none").fit(*blobs(*KNOWN))
    start.save(tmp_path / "start.zip")
    ways = np.eye(12)[:3] * 0.45 * np.sqrt(start.learner_.info.margin)
    X = 30 + np.repeat(ways, 30, axis=0) + rng.normal(0, 0.1, (90, 12))
    people = np.repeat(["ann", "bo", "cy"], 30)

    def found(groups):
        classifier = OpenWorldClassifier.load(tmp_path / "start.zip")
        return len(classifier.partial_fit(X, groups=groups).classes_) - len(KNOWN)

    assert [found(groups) for groups in (None, people, "mixed")] == [3, 1, 1]
    start.partial_fit(X[:30], groups=people[:30]).save(tmp_path / "later.zip")
    for person, count in ("ann", 2), ("bo", 1):
        later = OpenWorldClassifier.load(tmp_path / "later.zip")
        later.observe(X[30:60], [person] * 30)
        later.discover()
        assert len(later.classes_) - len(KNOWN) == count
    for wrong in people[1:], "ann":
        with pytest.raises(ValueError, match="one for each of the 90 rows"):
            start.observe(X, wrong)


def test_contrast_is_off_where_people_do_an_activity_in_several_ways(blobs):
    X, y = blobs(*KNOWN, count=60)
    people = np.arange(len(y)) % 3

    def contrast(rows):
        info = OpenWorldClassifier(scaling="none").fit(rows, y, people).learner_.info
        return info.config.contrast

    assert contrast(X) == 1.25
    X[:30] += 8 * np.eye(12)[people[:30]]  # each has a second way to sit, of their own
    assert contrast(X) == np.inf


def test_a_stuck_sensor_is_a_class_that_it_recognises(blobs):
    stuck = np.full((20, 12), 30.0)
    classifier = OpenWorldClassifier().fit(*blobs(*KNOWN)).partial_fit(stuck).partial_fit(stuck)
    assert classifier.classes_[3:].tolist() == classifier.predict(stuck[:1]).tolist() == ["new 1"]


@each_learner
def test_labelled_classes_are_added_and_the_old_ones_stay(blobs, settings):
    classifier = OpenWorldClassifier(**settings).fit(*blobs(*KNOWN, count=100))
    classifier.partial_fit(*blobs("row", "sit")).partial_fit(*blobs("swim"))
    classifier.rename("swim", "dive").merge("row", into="walk")
    assert classifier.classes_.tolist() == ["run", "sit", "walk", "dive"]
    for blob, answer in ("run", "run"), ("row", "walk"), ("swim", "dive"):
        X = blobs(blob, count=100)[0]
        answers = pickle.loads(pickle.dumps(classifier)).predict(X)
        np.testing.assert_array_equal(classifier.observe(X), answers)
        assert set(answers) - {"unknown"} == {answer}


@pytest.mark.parametrize("exemplars", [None, 10])
def test_a_network_discovers_what_it_is_unsure_of(blobs, exemplars):
    classifier = OpenWorldClassifier("threshold", network=NETWORK, exemplars=exemplars)
    X, y = blobs(*KNOWN)
    between = (X[y == "sit"] + X[y == "walk"] + X[y == "run"]) / 3
    answers = classifier.fit(X, y).partial_fit(between).predict(between)
    assert classifier.classes_[3:].tolist() == ["new 1"]
    assert set(answers) - {"unknown"} == {"new 1"}


@pytest.mark.parametrize("method", ["evm", "threshold"])
def test_the_threshold_holds_on_new_people(rng, method):
    centres = rng.normal(0, 1.5, (4, 8))

    def people(count):
        y, who = np.tile(np.repeat(np.arange(4), 5), count), np.repeat(np.arange(count), 20)
        return (
            centres[y] + rng.normal(size=(count, 4, 8))[who, y] + rng.normal(0, 0.2, (len(y), 8)),
            y,
            who,
        )

    X, y, who = people(60)
    shuffled = rng.permutation(len(y))
    strangers = people(300)[0]

    def rejected(*given):
        classifier = OpenWorldClassifier(method, network=msense.DNNClassifier(()))
        return np.mean(classifier.fit(*given).predict(strangers) == -1)

    assert 0.02 < rejected(X[shuffled], y[shuffled], who[shuffled]) < 0.08
    assert 0.02 < rejected(X, y) < 0.08
    if method == "evm":  # as it would be if people were not kept apart
        assert rejected(X[shuffled], y[shuffled]) > 0.14


def test_a_class_of_one_sample_and_rows_that_classes_share(blobs):
    X, y = blobs(*KNOWN)
    lone, _ = blobs("row", count=1)
    X, y = np.vstack([X, lone, X[:1]]), [*y, "row", "twin"]
    classifier = OpenWorldClassifier(tail=1).fit(X, y)
    assert classifier.predict(lone) == ["row"]
    assert np.isfinite(classifier.unknown_score(X)).all()


@pytest.mark.parametrize(
    ("names", "unknown", "found"),
    [
        ([3, 1, 2], -1, -2),
        ([-1, 0, 1], -2, -3),
        ([1.0, -2.0, 3.0], -1.0, -3.0),
        ([True, False, True], -1, -2),
    ],
)
def test_labels_keep_their_type(blobs, names, unknown, found):
    X, y = blobs(*KNOWN)[0], np.repeat(names, 40)
    classifier = OpenWorldClassifier().fit(X, y)
    new = blobs("row")[0]
    assert classifier.unknown_ == classifier.predict(new)[0] == unknown
    assert classifier.partial_fit(new).classes_[-1] == found
    assert type(classifier.unknown_) is type(unknown)
    with pytest.raises(ValueError, match="numbers, unlike 'row'"):
        classifier.rename(found, "row")


def test_a_pipeline_converts_to_a_model_that_says_unknown(voices, rng):
    pipeline = make_pipeline(msense.PLP(8000), msense.Summary(), OpenWorldClassifier())
    pipeline.fit(voices.X, voices.y, openworldclassifier__groups=voices.groups)
    model = msense.Model.from_bytes(msense.convert(pipeline).to_bytes())
    np.testing.assert_array_equal(model.predict(voices.X), pipeline.predict(voices.X))
    assert model.predict([rng.normal(0, 0.1, 8000)]) == ["unknown"]
    scores = pipeline[-1].unknown_score(pipeline[:-1].transform(voices.X))
    np.testing.assert_array_equal(model.run(voices.X, "unknown_score")[:, 0], scores)


def test_memory_never_grows(blobs):
    classifier = OpenWorldClassifier(memory=16000, queue=32, max_classes=8, cover=1)
    classifier.fit(*blobs(*KNOWN)).partial_fit(blobs("row", "swim", count=100)[0])
    assert classifier.learner_.memory.nbytes <= 16000
    assert classifier.learner_.info.dropped_vectors > 0
    assert len(set(classifier.learner_.vectors.classes)) == 5


def test_slices_of_idle_time_end_in_the_same_state(blobs):
    whole = OpenWorldClassifier().fit(*blobs(*KNOWN))
    whole.observe(blobs("row", count=200)[0])
    sliced = pickle.loads(pickle.dumps(whole))
    whole.discover()
    assert sliced.discover(learn=False).tolist() == ["new 1"]
    assert [sliced.learner_.learn_within(7, 0.1, timed=False) for _ in range(4)] == [70, 70, 61, 0]
    assert sliced.learner_.to_bytes() == whole.learner_.to_bytes()


@pytest.mark.parametrize(
    "setting",
    [
        *({"method": "svm"}, {"false_rejection": 5}, {"unfamiliar_share": 0}, {"scaling": None}),
        *({"shrinkage": 0}, {"dimensions": 2.5}, {"metric": "l1"}, {"tail": 2.5}, {"cover": 2}),
        *({"min_cluster": 1}, {"link": -1}, {"memory": 1000}, {"queue": 10**6}),
        *({"unknown_label": "sit"}, {"exemplars": 5}, {"network": "svm", "method": "openmax"}),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(blobs, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        OpenWorldClassifier(**setting).fit(*blobs(*KNOWN))


def test_misuse_is_named_and_changes_nothing(blobs):
    X, y = blobs(*KNOWN)
    frame = pd.DataFrame(X).add_prefix("x")
    classifier = OpenWorldClassifier()
    with pytest.raises(NotFittedError):
        classifier.discover()
    before = classifier.fit(frame, y).learner_.to_bytes()
    for call, cause in [
        (lambda: classifier.merge("sit", "jog"), "no class 'jog'"),
        (lambda: classifier.rename("sit", "unknown"), "taken"),
        (lambda: classifier.partial_fit(frame, ["x" * 64] * 120), "63 bytes"),
        (lambda: classifier.partial_fit(frame * np.nan), "NaN"),
        (lambda: classifier.partial_fit(frame.iloc[:, ::-1]), "same order"),
        (lambda: classifier.fit(X[:, :3], y, np.zeros(120)), "groups must have at least two"),
        (lambda: classifier.fit(X[:, :3], y, y), "more than one group"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    assert classifier.learner_.to_bytes() == before
    assert np.mean(classifier.predict(frame) == y) > 0.9

from dataclasses import replace

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import msense
from msense.study import recipes
from msense.study.choice import Choice, Chooser


def signals(rng, rate, lengths, channels, kind):
    """The second class has a stronger 10 Hz rhythm in its first channel."""
    X = [rng.normal(size=(int(seconds * rate), channels)) for seconds in lengths]
    for clip in X[1::2]:
        clip[:, 0] += 2 * np.sin(2 * np.pi * 10 * np.arange(len(clip)) / rate)
    return msense.Dataset(X, np.arange(len(X)) % 2, np.arange(len(X)) // 2, rate, kind=kind)


@pytest.mark.parametrize("channels", [1, 2, 3, 7])
@pytest.mark.parametrize(("kind", "rate", "window"), [("motion", 50, 4), ("eeg", 128, 2)])
def test_recipes_suit_any_channels_and_cut_long_recordings(kind, rate, window, channels, rng):
    data, models = recipes.apply(signals(rng, rate, range(8, 20), channels, kind), ["svm", "best"])
    assert (data.window, data.hop) == (window, window / 2)
    assert f"Recipe {kind}" in data.notes[-1]
    assert msense.compare(models, data, folds=2).table.accuracy.min() > 0.9


def test_clips_of_one_length_are_the_windows(rng):
    data, _ = recipes.apply(signals(rng, 25, [5] * 4, 3, "motion"))
    assert (len(data), data.window) == (4, 5)


def test_an_unknown_kind_or_a_wrong_recipe_is_an_error(rng):
    data = signals(rng, 500, [1] * 4, 2, None)
    with pytest.raises(ValueError, match="give --kind or --recipe"):
        recipes.apply(data)
    with pytest.raises(ValueError, match="does not fit rows"):
        recipes.apply(replace(data, rate=None), name="eeg")


def test_a_choice_needs_a_clear_lead_and_never_sees_test_labels(rng):
    data = signals(rng, 50, [2] * 60, 1, "motion")
    blind, sighted = (
        make_pipeline(msense.Statistics([name]), msense.SVMClassifier()) for name in ("mean", "std")
    )
    train = np.arange(40)
    data.y[40:] = 9  # which would fail any fit or score that used them

    def chosen(first, second):
        choice = Choice({"first": first, "second": second}, [first, second])
        return Chooser(data, 0).prepare(choice, train).front[0].names

    assert chosen(blind, sighted) == chosen(sighted, blind) == ["std"]
    assert chosen(make_pipeline(msense.Statistics(["rms"]), msense.SVMClassifier()), sighted) == [
        "rms"
    ]

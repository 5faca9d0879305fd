import pytest
from benchmarks import goals, networks
from benchmarks.accuracy import ALLOWANCE, SEEDS, STUDIES

import msense
from msense.study import recipes


@pytest.mark.parametrize("name", STUDIES)
def test_default_classifiers_hold_their_floors(name, data):
    small = name.startswith(("emodb", "fsdd", "esc10", "eeg"))  # seeds move the others much less
    for model, (accuracy, floor) in STUDIES[name].accuracies(data, SEEDS if small else 2).items():
        assert accuracy >= floor - ALLOWANCE, model


def test_the_default_audio_recipe_withstands_what_plain_statistics_do_not(data):
    emodb = msense.load_dataset(data / "emodb" / "index.csv")
    emodb, default = recipes.apply(emodb, ["dnn", "gmm", "svm"])
    models = default | {"plain": recipes.apply(emodb, ["svm"], "plp")[1]["svm"]}
    table = msense.compare(models, emodb, sample=1, stress=True).table.set_index("model")
    losses = table[["padding_loss", "gain_loss", "noise_loss"]]
    assert (losses.drop("plain") <= [0.02, 0.02, 0.08]).all(axis=None)
    assert (losses.loc["plain"] > [0.1, 0.02, 0.08]).all()


@pytest.mark.parametrize("name", ["eeg", "fsdd"])  # the others take minutes
def test_the_best_recipes_reach_their_goals(name, data):
    assert 100 * goals.result(name, data).accuracy >= goals.GOALS[name][1] - ALLOWANCE


def test_the_keyword_network_holds_its_floor_on_one_fold(data):
    path, fit, floor = networks.STUDIES["keywords"]
    assert networks.accuracy(data / path, fit, folds=1) >= floor


def test_the_sports_network_holds_its_floor_without_the_search(data):
    path, _, floor = networks.STUDIES["sports"]
    assert (
        networks.accuracy(data / path, lambda X, y, _: networks.sports_network().fit(X, y)) >= floor
    )

import pytest
from benchmarks.accuracy import ALLOWANCE, STUDIES


@pytest.mark.parametrize("name", STUDIES)
def test_default_classifiers_hold_their_floors(name, data):
    accuracies = STUDIES[name].accuracies(data)
    for model, floor in STUDIES[name].floors.items():
        assert accuracies[model] >= floor - ALLOWANCE, model

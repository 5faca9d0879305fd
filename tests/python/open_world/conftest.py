import numpy as np
import pytest


@pytest.fixture
def blobs(rng):
    """Gives `count` rows of each of the named blobs, and their names."""
    names = "sit", "walk", "run", "row", "swim", "ski"
    centres = dict(zip(names, rng.normal(0, 4, (6, 12)), strict=True))

    def draw(*wanted, count=40):
        y = np.repeat(wanted, count)
        return np.array([centres[name] for name in y]) + rng.normal(size=(len(y), 12)), y

    return draw

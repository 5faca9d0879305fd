"""Files that earlier releases wrote, which must give the same results for ever.

`pytest --record -k kept` adds a model for each new kind of stage. Never change one that is here.
"""

import re
from pathlib import Path

import numpy as np
import pytest

import msense
from msense.engine import LocalEngine

HERE = Path(__file__).parent
KEPT = sorted(HERE.glob("v*/*.msense"))
ROWS = 6  # that are kept of each output


def results(model):
    """NumPy never changes what RandomState gives."""
    shape = 3001 if model.rate > 1000 else 301, model.width
    clip = np.random.RandomState(0).uniform(-0.3, 0.3, shape).astype(np.float32)
    clip[len(clip) // 3 : len(clip) // 2] = 0
    found = {}
    for name, output in model.outputs.items():
        rows, _ = LocalEngine(model.handle).run([clip], output.index)  # where windows may give none
        found[f"{name} count"] = len(rows)
        found[f"{name} rows"] = rows[:: -max(len(rows) // ROWS, 1)]
    return found


def kinds_in(model):
    return {(stage.kind, re.sub(r"\d+", "", stage.form)) for stage in model.stages}


def test_each_kind_of_stage_has_a_kept_model(specimens, request):
    kept = set().union(*(kinds_in(msense.load(path)) for path in KEPT))
    for number, specimen in enumerate(specimens):
        if request.config.getoption("record") and not kinds_in(specimen.model) <= kept:
            path = HERE / "v1" / f"{specimen.name.replace(' ', '-')}-{number}.msense"
            assert not path.exists()
            np.savez(path.with_suffix(".npz"), exact=specimen.exact, **results(specimen.model))
            specimen.model.save(path, huffman=specimen.model.nbytes > 20_000)
            kept |= kinds_in(specimen.model)
        assert kinds_in(specimen.model) <= kept, "run: pytest --record -k kept"


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_kept_model_gives_what_it_gave(path):
    found = results(msense.load(path))
    with np.load(path.with_suffix(".npz")) as expected:
        assert {*found, "exact"} == {*expected}
        for key, value in found.items():
            bound = 0 if expected["exact"] else 1e-4
            np.testing.assert_allclose(value, expected[key], bound, bound, err_msg=key)


def test_a_kept_open_world_classifier_goes_on_learning():
    """It was taught two blobs, and saved with a third admitted and half learnt."""
    classifier = msense.OpenWorldClassifier.load(HERE / "v1" / "learning.zip")
    centres = 10 * np.eye(4)
    assert classifier.learner_.info.pending_steps > 0
    assert classifier.predict(centres).tolist() == ["sit", "walk", "unknown", "unknown"]
    classifier.learner_.learn()
    assert classifier.predict(centres).tolist() == ["sit", "walk", "new 1", "unknown"]

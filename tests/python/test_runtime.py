"""Choosing the threads and the instruction set."""

import os
import subprocess
import sys

import numpy as np
import pytest

import msense
from msense import _native as native


def test_threads_share_a_batch_and_change_no_bit(voice_pipeline, voices):
    model, X = msense.convert(voice_pipeline), [*voices.X] * 3
    alone = model.run(X)
    with msense.use_threads(3):
        np.testing.assert_array_equal(model.run(X), alone)
        with pytest.raises(ValueError, match="clip 120: row 0 has a NaN"):
            model.run([*X, np.full(8000, np.nan)])


def test_an_estimators_own_jobs_come_first(rng, monkeypatch):
    X, y = rng.normal(size=(3000, 50)), np.arange(3000) % 3
    forest = msense.ForestClassifier(3, max_depth=3).fit(X, y)
    alone, threads, run = forest.predict_proba(X), [], native.run
    monkeypatch.setattr(native, "run", lambda *given: (threads.append(given[2][1]), run(*given))[1])
    with msense.use_threads(2):
        for n_jobs in None, 1, 3:
            np.testing.assert_array_equal(forest.set_params(n_jobs=n_jobs).predict_proba(X), alone)
    assert threads == [2, 1, 3]


@pytest.mark.parametrize("count", [0, -1, 1.5])
def test_a_wrong_count_is_refused(count):
    with pytest.raises(ValueError, match="count must be"), msense.use_threads(count):
        pass


def test_the_environment_can_force_an_instruction_set():
    def start(level):
        command = [sys.executable, "-c", "import msense; print(msense.runtime.simd)"]
        environment = os.environ | {"MSENSE_SIMD": level}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert int(start("scalar").stdout) == native.SIMD_SCALAR
    assert "MSENSE_SIMD must be one of" in start("mmx").stderr

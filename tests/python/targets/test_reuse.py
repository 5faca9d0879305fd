import numpy as np
import pytest

import msense
from msense import _native as native


def test_a_worker_gets_the_model_again_only_when_it_must(
    voice_pipeline, voices, worker, monkeypatch
):
    opened, remote_open = [], native.remote_open
    monkeypatch.setattr(native, "remote_open", lambda *a: (opened.append(a), remote_open(*a))[1])
    model, clip = msense.convert(voice_pipeline), voices.X[0]
    with model.on(worker) as moved:
        for length, opens in (2000, 1), (1500, 1), (2000, 1), (3000, 2):
            np.testing.assert_array_equal(moved.run([clip[:length]]), model.run([clip[:length]]))
            assert len(opened) == opens
        with pytest.raises(ValueError, match="too large"):
            moved.run([np.append(clip[:1000], np.tile([3e38, -3e38], 500))])
        np.testing.assert_array_equal(moved.run([clip[:999]]), model.run([clip[:999]]))
        assert len(opened) == 3

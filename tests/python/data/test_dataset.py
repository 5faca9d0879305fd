from dataclasses import replace

import numpy as np
import pytest

import msense


@pytest.fixture(params=[(), (3,)], ids=["one channel", "three"])
def walks(request, rng):
    clips = [rng.normal(size=(n, *request.param)).astype(np.float32) for n in (25, 9, 10)]
    return msense.Dataset(clips, ["a", "a", "b"], ["p", "q", "r"], 10, kind="motion")


def test_windows(walks):
    cut = walks.windowed(1, hop=0.7)
    expected = [walks.X[0][0:10], walks.X[0][7:17], walks.X[0][14:24], walks.X[2]]
    np.testing.assert_array_equal(cut.X, np.stack(expected), strict=True)
    assert ("".join(cut.y), "".join(cut.groups)) == ("aaab", "pppr")
    assert cut.recordings.tolist() == ["example 0"] * 3 + ["example 2"]
    assert (cut.window, cut.hop, cut.kind, replace(cut, notes=[]).hop) == (1, 0.7, "motion", 0.7)
    assert cut.notes[0].startswith("1 of 3 recordings were shorter")
    assert walks.notes == []
    assert len(walks.windowed(1)) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([2], "every recording of the class 'b'; its longest has 1 s"),
        ([3], "every recording; the longest has 2.5 s"),
        ([1, 0.01], "hop: 0.01 s at 10 Hz must span"),
        ([-1], "window must be a positive number"),
    ],
)
def test_impossible_windows(walks, arguments, message):
    with pytest.raises(ValueError, match=message):
        walks.windowed(*arguments)

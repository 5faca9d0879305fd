from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import msense


def test_textbook_example_leaves_its_input_alone():
    x = np.array([1, 2, 3, 4], np.float32)
    assert msense.rfft(x).tolist() == [10, -2 + 2j, -2]
    assert x.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("shape", [(1,), (500, 256), (2, 3, 441), (0, 8), (100003,), (3, 65536)])
def test_matches_numpy_and_inverts(shape, rng):
    x = rng.normal(size=shape)
    expected = np.fft.rfft(x)
    np.testing.assert_allclose(msense.rfft(x), expected, atol=3e-6 * shape[-1] ** 0.5, rtol=0)
    np.testing.assert_allclose(msense.irfft(expected, shape[-1]), x, atol=5e-6)


@pytest.mark.parametrize("n", [5, 10, 16])
def test_cuts_or_pads_as_numpy_does(n, rng):
    x = rng.normal(size=(2, 10))
    np.testing.assert_allclose(msense.rfft(x, n), np.fft.rfft(x, n), atol=1e-5)
    np.testing.assert_allclose(msense.irfft(x + 1j, n), np.fft.irfft(x + 1j, n), atol=1e-5)


@pytest.mark.parametrize(("x", "message"), [([], "length"), (1.0, "dimension"), ([1j], "real")])
def test_refuses(x, message):
    with pytest.raises(ValueError, match=message):
        msense.rfft(x)


def test_threads_do_not_share_scratch_space(rng):
    inputs = rng.normal(size=(40, 200, 256)).astype(np.float32)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(msense.rfft, inputs)), msense.rfft(inputs))

"""Real Fourier transforms along the last axis, as `numpy.fft` has them, in single precision."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from msense import _native as native
from msense import runtime
from msense.arrays import Floats, as_floats

# More rows than any vector has lanes make no difference to a plan.
_MANY_ROWS = 16


@lru_cache(maxsize=8)
def _idle_plans(length: int, rows: int, simd: int) -> list[tuple[Any, NDArray[np.uint8]]]:
    """A plan holds scratch space, so a thread takes one out of this list while it uses it."""
    return []


def _transform(function: Callable[..., None], length: int, x: Floats, out_width: int) -> Floats:
    rows = x.reshape(-1, x.shape[-1])
    shape = (length, min(len(rows), _MANY_ROWS), runtime.simd)
    idle = _idle_plans(*shape)
    try:
        plan, memory = idle.pop()
    except IndexError:
        memory = np.empty(native.fft_size(*shape), np.uint8)
        plan = native.fft_open(*shape, memory)
    out = np.empty((*x.shape[:-1], out_width), np.float32)
    function(plan, rows, out)
    idle.append((plan, memory))
    return out


def _fitted(x: NDArray[Any], width: int) -> NDArray[Any]:
    """Cut or padded with zeros to that many elements along the last axis."""
    if width <= x.shape[-1]:
        return x[..., :width]
    return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, width - x.shape[-1])])


def _length(x: NDArray[Any], n: int | None, default: Callable[[int], int]) -> int:
    if x.ndim == 0:
        raise ValueError("x must have at least one dimension")
    length = default(x.shape[-1]) if n is None else int(n)
    if not 1 <= length <= native.MAX_WIDTH:
        raise ValueError(f"the length must be from 1 to {native.MAX_WIDTH}, not {length}")
    return length


def rfft(x: ArrayLike, n: int | None = None) -> NDArray[np.complex64]:
    """The `n // 2 + 1` bins of real signals, which are cut or padded to `n` samples."""
    signals = as_floats(x, "x")
    length = _length(signals, n, lambda width: width)
    pairs = _transform(native.rfft, length, _fitted(signals, length), 2 * (length // 2 + 1))
    return pairs.view(np.complex64)


def irfft(x: ArrayLike, n: int | None = None) -> Floats:
    """The inverse of `rfft`. Without `n`, the signals are taken to have an even length."""
    spectra = np.asarray(x, np.complex64)
    length = _length(spectra, n, lambda bins: 2 * (bins - 1))
    pairs = np.ascontiguousarray(_fitted(spectra, length // 2 + 1)).view(np.float32)
    return _transform(native.irfft, length, pairs, length)

"""What users pass as signals and clips, made plain for the bindings, and the way back."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ends = NDArray[np.intp]
Clips = Floats | list[Floats]

_PCM_STEP = np.float32(1 / 32768)


def as_floats(values: Any, name: str, *, pcm: bool = False) -> Floats:
    """Real numbers as float32. With `pcm`, 16-bit integers are fractions of full scale."""
    if type(values) is np.ndarray and values.dtype == np.float32:
        return values
    if hasattr(values, "_mask") and np.ma.is_masked(values):  # numpy.ma is slow to import
        raise ValueError(f"{name} has masked values")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        if pcm and array.dtype.kind == "i" and array.dtype.itemsize == 2:
            floats: Floats = np.multiply(array, _PCM_STEP, dtype=np.float32, order="C")
            return floats
        with np.errstate(over="ignore"):  # the library refuses the infinity, and says where it is
            return array.astype(np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from error


def check_rate(actual: float | None, wanted: float, name: str) -> None:
    if actual and wanted and np.float32(actual) != np.float32(wanted):
        raise ValueError(
            f"{name} is sampled at {actual:g} Hz, and {wanted:g} Hz is needed; "
            f"read it with rate={wanted:g}"
        )


def as_signal(signal: Any, name: str, *, rate: float = 0, pcm: bool = False) -> Floats:
    """Samples, or samples x channels, from an array or from a `Signal` at that rate."""
    if hasattr(signal, "samples") and hasattr(signal, "rate"):
        check_rate(signal.rate, rate, name)
        signal = signal.samples
    samples = as_floats(signal, name, pcm=pcm)
    if samples.ndim not in (1, 2):
        raise ValueError(f"{name} must be samples or samples x channels, not {samples.shape}")
    return samples


def is_stack(X: Any) -> bool:
    """Whether it is many clips in one array that needs no conversion."""
    return type(X) is np.ndarray and X.dtype == np.float32 and 1 < X.ndim < 4


def as_clips(X: Any, *, rate: float = 0, pcm: bool = False) -> Clips:
    """Many signals: one array with clips first, or any sequence of signals."""
    if is_stack(X):
        return X  # type: ignore[no-any-return]
    many = "X must hold many clips, clips first; put a single clip in a list"
    if hasattr(X, "__array__") and np.asarray(X).dtype != object:
        stack = as_floats(X, "X", pcm=pcm)
        if stack.ndim not in (2, 3):
            raise ValueError(f"{many} (its shape is {stack.shape})")
        return stack
    if hasattr(X, "X") and hasattr(X, "y"):
        raise ValueError("X must hold clips, and this is a data set; give its .X")
    clips = list(X) if hasattr(X, "__iter__") else [X]
    if clips and isinstance(clips[0], str | os.PathLike):
        raise ValueError("X must hold samples, not names of files; read each with read_signal")
    if clips and (np.isscalar(clips[0]) or clips[0] is X):
        raise ValueError(many)
    return [as_signal(clip, f"X[{i}]", rate=rate, pcm=pcm) for i, clip in enumerate(clips)]


def width_of(signal: Floats) -> int:
    return 1 if signal.ndim == 1 else int(signal.shape[1])


def pack(clips: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """One array if the clips have one shape, and else an array of objects; both take an index."""
    if len({clip.shape for clip in clips}) == 1:
        return np.stack(clips)
    return np.fromiter(clips, dtype=object, count=len(clips))


def unpack(rows: NDArray[Any], ends: Ends) -> NDArray[Any]:
    """As `pack`, for clips that lie one after another. Nothing is copied."""
    lengths = np.diff(ends, prepend=0)
    if len(ends) > 0 and (lengths == lengths[0]).all():
        return rows.reshape(len(ends), lengths[0], *rows.shape[1:])
    return pack([rows[end - length : end] for end, length in zip(ends, lengths, strict=True)])


def squeezed(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)

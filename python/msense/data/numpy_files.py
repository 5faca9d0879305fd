"""NumPy's .npy and .npz files. Pickles are never loaded, since they can run code."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense.arrays import as_floats
from msense.data.columns import key, kind_of, label_and_group, pick
from msense.data.dataset import Dataset
from msense.data.request import Contents, Request, checked_signal
from msense.data.signal import kind_by_rate
from msense.settings import positive

SUFFIXES = (".npy", ".npz")

_RATE_NAMES = ("rate", "samplerate", "samplingrate", "fs", "sfreq", "sr")

Arrays = dict[str, NDArray[Any]]


def _load(path: Path) -> Arrays:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return {"x": loaded}
            return {key(name): np.asarray(loaded[name]) for name in loaded.files}
    except (ValueError, EOFError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        plain = "pickle" not in str(error)
        reason = error if plain else "it must hold arrays of numbers or text, not Python objects"
        raise ValueError(f"cannot read it: {reason}") from None


def _take_rate(arrays: Arrays) -> float | None:
    for name in _RATE_NAMES:
        if (rate := arrays.pop(name, None)) is not None:
            return positive(name, rate.item() if rate.size == 1 else rate.shape)
    return None


def _take_names(arrays: Arrays, count: int) -> list[str] | None:
    if (names := arrays.pop("names", None)) is None:
        return None
    if names.shape != (count,):
        raise ValueError(f"names has the shape {names.shape} for {count} channels")
    return [str(name) for name in _decoded(names)]


def _decoded(values: NDArray[Any]) -> NDArray[Any]:
    return np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values


def _channels(
    values: NDArray[Any], arrays: Arrays, rate: float | None, request: Request
) -> tuple[NDArray[np.float32], list[str] | None, str | None]:
    """The wanted part of the last axis, with its names and kind."""
    count = values.shape[-1]
    names = _take_names(arrays, count)
    if rate and names is None and count > values.shape[-2] > 0:
        raise ValueError(
            f"it has {values.shape[-2]} samples of {count} channels; "
            "put the channels on the last axis or, if they are there, add an array of their names"
        )
    picks = pick(request.columns, count, names)
    names = names and [names[i] for i in picks]
    kind = request.kind or kind_of(names or [])
    pcm = rate is not None and (kind or kind_by_rate(rate)) == "audio"
    picked = values if request.columns is None else values[..., picks]
    return as_floats(picked, "its data", pcm=pcm), names, kind


def read_array(path: Path, request: Request) -> Contents:
    arrays = _load(path)
    own_rate = _take_rate(arrays)
    found = [name for name in arrays if name != "names" and arrays[name].ndim > 0]
    found = [name for name in found if name == "samples"] or found
    if len(found) != 1:
        raise ValueError(f"it must have one array, or one called samples; it has {list(arrays)}")
    if (values := arrays[found[0]]).ndim > 2:
        raise ValueError(f"it must be samples or samples x channels, not {values.shape}")
    rate = request.rate_of(own_rate)
    samples, names, kind = _channels(np.column_stack([values]), arrays, rate, request)
    return Contents([checked_signal(samples, rate, names, kind)])


def _per_example(name: str, values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise ValueError(f"{name} has a NaN or an infinity")
    return _decoded(values[:, 0] if values.shape[1:] == (1,) else values)


def read_examples(path: Path, request: Request) -> Dataset:
    """An .npz file with X, y and perhaps groups, rate and names, at its own rate."""
    arrays = _load(path)
    keys = list(arrays)
    if "x" not in arrays or len(arrays) < 2:
        raise ValueError("a data set must be an .npz file with the arrays X and y")
    label, group = label_and_group(
        keys, request.label or ("y" if "y" in keys else None), request.group
    )
    X, rate = arrays["x"], _take_rate(arrays)
    if X.ndim not in (2, 3) or X.size == 0:
        raise ValueError(
            f"X must be examples x features, or examples x samples (x channels), not {X.shape}"
        )
    if X.ndim == 3 or rate or request.source_rate or request.rate:
        rate, X = request.rate_of(rate), np.atleast_3d(X)
    X, names, kind = _channels(X, arrays, rate, request)
    if not (finite := np.isfinite(X)).all():
        raise ValueError(f"X[{np.argwhere(~finite)[0, 0]}] has a NaN or an infinity")
    return Dataset(
        X[..., 0] if rate and X.shape[-1] == 1 else X,
        _per_example(keys[label], arrays[keys[label]]),
        None if group is None else _per_example(keys[group], arrays[keys[group]]),
        rate,
        kind=kind,
        names=names,
    )

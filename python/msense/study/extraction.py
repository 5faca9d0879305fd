"""Running front ends over a data set, with no work done twice."""

import threading
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from msense import _native as native
from msense.arrays import Floats, pack
from msense.conversion import convert
from msense.data import Dataset
from msense.frontends import FrontEnd
from msense.model import ClipError, Model

Change = Callable[[Any], Any]  # from clips to as many others

# Changed clips are made this many at a time, since their features are much smaller than they are.
_CLIPS_AT_ONCE = 48


def on_threads(threads: int, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """In this process, whatever backend joblib has been given."""
    return list(Parallel(threads, backend="threading")(map(delayed(function), items)))


def _framing_steps(front: list[FrontEnd], clip: Any) -> int:
    """How many steps lead from samples to frames, if other steps follow and frames are smaller."""
    count = max((i + 1 for i, step in enumerate(front) if step.input_rate), default=0)
    if not 0 < count < len(front):
        return 0
    framing = convert(front[:count])
    if framing.output().per_window:
        return 0
    return count if 2 * np.size(framing.run([clip])[0]) <= np.size(clip) else 0


def _rest_of(model: Model, framing: Model) -> Model:
    part = native.cut_model(model.handle, len(framing.stages), len(model.stages))
    return Model(part, takes_rows=False)


class Extractor:
    """Keeps each front end's results, and the frames that several may start from.

    Threads can share it.
    """

    def __init__(self, data: Dataset, threads: int = 1) -> None:
        self._data = data
        self._threads = threads
        self._results: dict[str, NDArray[Any]] = {}
        self._lock = threading.RLock()

    def __call__(
        self, front: list[FrontEnd], key: Any = None, change: Change | None = None
    ) -> NDArray[Any]:
        """What the front ends give on the data, after a change that `key` stands for."""
        full_key = repr(([step.fingerprint() for step in front], key))
        with self._lock:
            if full_key not in self._results:
                self._results[full_key] = self._compute(front, key, change)
            return self._results[full_key]

    def forget(self) -> None:
        with self._lock:
            self._results.clear()

    def _compute(self, front: list[FrontEnd], key: Any, change: Change | None) -> NDArray[Any]:
        X = self._data.X
        if not front:
            return pack(list(change(X) if change else X)) if change or X.dtype == object else X
        whole = model = convert(front)
        if whole.output().window:
            raise ValueError("the front end cuts windows; cut the data with Dataset.windowed")
        if count := _framing_steps(front, X[0]):
            X, change = self(front[:count], key, change), None
            model = _rest_of(whole, convert(front[:count]))

        def transform(start: int) -> list[Floats]:
            clips = X[start : start + _CLIPS_AT_ONCE]
            try:
                results = model.run(change(clips) if change else clips)
                empty = next((i for i, rows in enumerate(results) if np.size(rows) == 0), None)
            except ClipError as error:
                empty = error.index
            if empty is not None:
                problem = whole.explain_silence(len(self._data.X[start + empty]), whole.output())
                raise ValueError(f"{self._data.name_of(start + empty)} {problem}")
            return list(results)

        parts = on_threads(self._threads, transform, range(0, len(X), _CLIPS_AT_ONCE))
        return pack([rows for part in parts for rows in part])

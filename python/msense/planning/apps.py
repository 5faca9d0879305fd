"""A model in use, and the work that one inference gives each of its stages."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense.arrays import Floats
from msense.model import Model
from msense.settings import positive, whole

Numbers = NDArray[np.float64]

_EXAMPLE_SECONDS = 5
_EXAMPLE_WINDOWS = 3


@dataclass(frozen=True, eq=False)
class App:
    """A model, and how it is used. An inference is a sliding window, a clip or a batch of rows.

    Args:
        X: typical input, as for `predict`. Gates make the work depend on it. The default is loud
            noise, in clips of 5 s.
        interval: seconds from one inference to the next. The default keeps up with the signal,
            and is 1 for rows of features.
        limit_ms: the longest that one inference may take. The default is the plan's period.
        batch: the rows of features that make one inference.
    """

    model: Model
    X: Any = None
    interval: float | None = None
    limit_ms: float | None = None
    batch: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.model, Model):
            raise TypeError(f"a plan needs models from convert() or load(), not {self.model!r}")
        if not self.model.stages:
            raise ValueError("the model has no stages to place")
        for name in "interval", "limit_ms":
            if getattr(self, name) is not None:
                object.__setattr__(self, name, positive(name, getattr(self, name)))
        if whole("batch", self.batch) != 1 and not (self.batch and self.model.takes_rows):
            raise ValueError("batch must be 1, or more for a model that takes rows of features")


def _noise(app: App) -> list[Floats]:
    model, output = app.model, app.model.output()
    if model.takes_rows:
        rows = app.batch
    elif output.hop and model.rate:
        rows = output.shortest + round((_EXAMPLE_WINDOWS - 1) * output.hop * model.rate)
    elif model.rate:
        rows = max(round(_EXAMPLE_SECONDS * model.rate), output.shortest)
    else:
        raise ValueError("the model takes sequences without a rate, so give typical ones as X")
    return [np.random.default_rng(0).normal(0, 0.1, (rows, model.width)).astype(np.float32)]


def _examples(app: App) -> list[Floats]:
    if app.X is None:
        return _noise(app)
    clips = list(app.model._clips(app.X))
    if app.model.takes_rows:
        rows = clips[0]
        clips = [rows[i : i + app.batch] for i in range(0, len(rows) - app.batch + 1, app.batch)]
    if not clips:
        raise ValueError("X must hold the input of at least one inference")
    return clips


class Work:
    """What an app's examples ask of each stage, as a mean for one inference."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.model = Model(app.model.handle)
        self.clips = _examples(app)
        totals, inferences = self.count(self.clips)
        if inferences == 0:
            raise ValueError("X must hold the input of at least one inference")
        self.terms = totals * self._shares(inferences)[1:, np.newaxis]  # stages x terms
        self.input_bytes = 4 * self.model.width * self._rows * self._shares(inferences)[0]

    @cached_property
    def _rows(self) -> int:
        return sum(map(len, self.clips))

    @property
    def interval(self) -> float:
        """In seconds."""
        rate = self.model.rate
        duration = self._rows / len(self.clips) / rate if rate else 1
        return self.app.interval or self.model.output().hop or duration

    def count(self, clips: list[Floats]) -> tuple[Numbers, int]:
        """The terms of all of those clips, and the inferences in them."""
        terms = np.empty((len(self.model.stages), native.TERM_COUNT), np.float32)
        inferences = native.count_terms(self.model.handle, clips, terms)
        return terms.astype(np.float64), inferences

    def _shares(self, inferences: int) -> Numbers:
        """Of each value's work, the share of one inference.

        Ahead of sliding windows that is one hop, and not the whole window that an example starts
        with.
        """
        hop, rate = self.model.output().hop, self.model.rate
        shares = np.full(len(self.model.stages) + 1, 1 / inferences)
        if hop and rate:
            shares[0] = hop * rate / self._rows
        for value, stage in enumerate(self.model.stages, 1):
            if stage.kind != "windows":
                shares[value] = shares[stage.inputs[0]]
        return shares

"""Many labelled recordings."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from msense.arrays import pack
from msense.data.signal import Signal
from msense.display import notebook
from msense.settings import window_samples


@dataclass(eq=False)
class Dataset:
    """Examples `X` with labels `y`.

    Attributes:
        groups: who or what each example comes from; evaluation keeps a group on one side.
        rate: samples a second, or None where `X` holds rows of features.
        recordings: the recording that each example comes from.
        notes: what a report on this data should say about it.
        kind: "audio", "motion", "eeg", or None where that is not known.
        names: of the channels, where the files have them.
        window, hop: in seconds, where the recordings have been cut into windows.
    """

    X: NDArray[Any]
    y: NDArray[Any]
    groups: NDArray[Any] | None = None
    rate: float | None = None
    recordings: NDArray[Any] | None = None
    notes: list[str] = field(default_factory=list)
    kind: str | None = None
    names: list[str] | None = None
    window: float | None = None
    hop: float | None = None

    def __post_init__(self) -> None:
        if isinstance(self.X, list | tuple):
            self.X = pack([np.asarray(example) for example in self.X])
        self.X = np.asarray(self.X)
        for name in ("y", "groups", "recordings"):
            if (values := getattr(self, name)) is not None:
                setattr(self, name, values := np.asarray(values))
                if values.shape != (len(self.X),):
                    raise ValueError(
                        f"{name} has the shape {values.shape} for {len(self.X)} examples"
                    )

    def __len__(self) -> int:
        return len(self.X)

    def _repr_html_(self) -> str:
        rows = []
        for label in np.unique(self.y):
            row = {"class": label, "examples": np.sum(own := self.y == label)}
            if self.groups is not None:
                row["groups"] = len(np.unique(self.groups[own]))
            if self.rate:
                row["seconds"] = f"{sum(map(len, self.X[own])) / self.rate:,.0f}"
            rows.append(row)
        rate = f" at {self.rate:g} Hz" if self.rate else ""
        return notebook.table(rows, self.notes, f"{len(self):,} examples{rate}")

    def name_of(self, index: int) -> str:
        return f"example {index}" if self.recordings is None else str(self.recordings[index])

    def resampled(self, rate: float | None) -> "Dataset":
        if rate == self.rate:
            return self
        if not rate or not self.rate:
            raise ValueError("rows of features have no rate, so they cannot be resampled")
        X = [Signal(clip, self.rate, kind=self.kind).resampled(rate).samples for clip in self.X]
        return replace(self, X=pack(X), rate=rate)

    def windowed(self, seconds: float, hop: float | None = None) -> "Dataset":
        """Cuts whole windows of `seconds`, one every `hop` seconds (by default, end to end).

        Each window keeps its recording's name, so a split never parts a recording's windows.
        """
        if self.rate is None:
            raise ValueError("rows of features have no rate, so they cannot be cut into windows")
        length, step = window_samples(seconds, hop, self.rate)
        lengths = np.array([len(example) for example in self.X], np.intp)
        fits = lengths >= length
        if not fits.any():
            raise ValueError(
                f"a window of {seconds:g} s is longer than every recording; "
                f"the longest has {lengths.max(initial=0) / self.rate:g} s"
            )
        if len(lost := np.setdiff1d(self.y, self.y[fits])) > 0:
            raise ValueError(
                f"a window of {seconds:g} s is longer than every recording of the class "
                f"'{lost[0]}'; its longest has {lengths[self.y == lost[0]].max() / self.rate:g} s"
            )
        kept = np.flatnonzero(fits)
        views = [sliding_window_view(self.X[i], length, axis=0)[::step] for i in kept]
        source = np.repeat(kept, [len(view) for view in views])
        X = np.empty((len(source), length, *views[0].shape[1:-1]), np.result_type(*views))
        np.concatenate([np.moveaxis(view, -1, 1) for view in views], out=X)
        recordings = self.recordings
        if recordings is None:
            recordings = np.array([self.name_of(i) for i in range(len(self))])
        left_out = (
            f"{np.sum(~fits)} of {len(self)} recordings were shorter than a window of "
            f"{seconds:g} s and were left out."
        )
        return replace(
            self,
            X=X,
            y=self.y[source],
            groups=None if self.groups is None else self.groups[source],
            recordings=recordings[source],
            notes=[*self.notes, *([] if fits.all() else [left_out])],
            window=length / self.rate,
            hop=step / self.rate,
        )

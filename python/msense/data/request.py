"""What the reader of a format is asked for, and what it hands back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from msense.arrays import as_floats
from msense.data.columns import Columns
from msense.data.signal import KINDS, Signal
from msense.files import PathLike
from msense.settings import one_of, positive


@dataclass(frozen=True)
class Request:
    """The caller's options, as `load_dataset` describes them."""

    rate: float | None = None
    source_rate: float | None = None
    columns: Columns | None = None
    kind: str | None = None
    label: str | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        for name in ("rate", "source_rate"):
            if getattr(self, name) is not None:
                positive(name, getattr(self, name))
        if self.kind is not None:
            one_of("kind", self.kind, KINDS)

    def rate_of(self, own: float | None) -> float:
        """The rate of a file that states `own`."""
        if own and self.source_rate and not np.isclose(own, self.source_rate):
            raise ValueError(
                f"its rate is {own:g} Hz, and source_rate says {self.source_rate:g} Hz; "
                "to resample it, give rate"
            )
        if rate := own or self.source_rate or self.rate:
            return rate
        raise ValueError("it does not state its sample rate; give source_rate, in Hz")


@dataclass(frozen=True)
class Contents:
    """The unbroken pieces of one file.

    Attributes:
        gaps: where and how each piece is parted from the next, as a clause for a message.
        notes: what was done to the samples, as sentences for a report.
        units: by channel name, where the file gives them apart from the names.
    """

    pieces: list[Signal]
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)


def checked_signal(
    values: Any, rate: float, names: Sequence[str] | None = None, kind: str | None = None
) -> Signal:
    """From samples x channels, as a file gave them."""
    samples = np.ascontiguousarray(as_floats(values, "its data"))
    if samples.size == 0:
        raise ValueError("it has no samples")
    if not (finite := np.isfinite(samples)).all():
        raise ValueError(f"it has a NaN or an infinity at sample {np.argwhere(~finite)[0, 0]}")
    samples = samples[:, 0] if samples.shape[1] == 1 else samples
    return Signal(samples, rate, None if names is None else list(names), kind)


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Puts the file's name before any complaint about its content."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None

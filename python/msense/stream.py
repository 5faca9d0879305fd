"""Running a model on samples as they arrive."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from msense.arrays import Ends, Floats
from msense.engine import Channel
from msense.outputs import Output


@dataclass(frozen=True)
class Decision:
    """Times are seconds since the stream began or was last flushed, or None if they are unknown."""

    start: float | None
    end: float | None
    label: Any
    probability: float | None
    scores: Floats = field(repr=False, compare=False)


class Stream:
    """Takes chunks of any size. Joined together, its results equal those of one call.

    An output with labels gives lists of `Decision`, and any other gives rows.
    """

    def __init__(
        self, channel: Channel, prepare: Callable[[Any], Floats], output: Output, rate: float
    ) -> None:
        self._channel = channel
        self._prepare = prepare
        self._output = output
        self._rate = rate
        self._lock = threading.Lock()
        self._samples = self._rows = self._windows = 0  # since the last flush

    def push(self, chunk: Any) -> Any:
        """What this chunk completes; often that is nothing."""
        samples = self._prepare(chunk)
        with self._lock:
            rows, ends = (
                self._channel.push(samples) if len(samples) else (samples, np.empty(0, np.intp))
            )
            self._samples += len(samples)
            return self._present(rows, ends)

    def flush(self) -> Any:
        """Ends the clip and gives what was held back. A window that is not full is dropped."""
        with self._lock:
            try:
                return self._present(*self._channel.flush())
            finally:
                self._samples = self._rows = self._windows = 0

    def _present(self, rows: Floats, ends: Ends) -> Floats | list[Decision]:
        output = self._output
        rows = rows.reshape(-1, output.width)
        if output.classes is None:
            return rows
        decisions = [
            Decision(
                *self._span(
                    self._windows + int(ends.searchsorted(index, "right")), self._rows + index
                ),
                output.classes[scores.argmax()].item(),
                float(scores.max()) if output.probabilities else None,
                scores,
            )
            for index, scores in enumerate(rows)
        ]
        self._rows += len(rows)
        self._windows += len(ends)
        return decisions

    def _span(self, window: int, row: int) -> tuple[float | None, float | None]:
        output = self._output
        if output.window and output.hop:
            return window * output.hop, window * output.hop + output.window
        if output.per_window and self._rate:
            return 0, self._samples / self._rate
        return (row / output.rate, (row + 1) / output.rate) if output.rate else (None, None)

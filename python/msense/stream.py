"""Running a model on samples as they arrive."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from msense import _native as native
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


class _Timeline:
    """Turns an output's rows into decisions, and counts them to tell their times."""

    def __init__(self, handle: Any, output: Output) -> None:
        self._output = output
        self._span = partial(native.row_span, handle, output.index)
        self.restart()

    def restart(self) -> None:
        self._rows = self._windows = 0

    def present(self, rows: Floats, ends: Ends, samples: int) -> Floats | list[Decision]:
        output = self._output
        rows = rows.reshape(-1, output.width)
        if output.classes is None:
            return rows
        decisions = []
        for index, scores in enumerate(rows):
            window = self._windows + int(ends.searchsorted(index, "right"))
            start, end = self._span(window, self._rows + index, samples)
            label = output.classes[scores.argmax()].item()
            probability = float(scores.max()) if output.probabilities else None
            decisions.append(Decision(start, end, label, probability, scores))
        self._rows += len(rows)
        self._windows += len(ends)
        return decisions


class Stream:
    """Takes chunks of any size. Joined together, its results equal those of one call.

    An output with labels gives lists of `Decision`, and any other gives rows. A stream of several
    outputs gives a dictionary of those, by name.
    """

    def __init__(
        self,
        channel: Channel,
        prepare: Callable[[Any], Floats],
        outputs: Sequence[Output],
        handle: Any,
        by_name: bool,
    ) -> None:
        self._channel = channel
        self._prepare = prepare
        self._timelines = {output.name: _Timeline(handle, output) for output in outputs}
        self._only = None if by_name else self._timelines[outputs[0].name]
        self._lock = threading.Lock()
        self._samples = 0  # since the last flush

    def push(self, chunk: Any) -> Any:
        """What this chunk completes; often that is nothing."""
        samples = self._prepare(chunk)
        with self._lock:
            if len(samples) == 0:
                return self._present([(samples, np.empty(0, np.intp))] * len(self._timelines))
            results = self._channel.push(samples)
            self._samples += len(samples)
            return self._present(results)

    def flush(self) -> Any:
        """Ends the clip and gives what was held back. A window that is not full is dropped."""
        with self._lock:
            try:
                return self._present(self._channel.flush())
            finally:
                self._samples = 0
                for timeline in self._timelines.values():
                    timeline.restart()

    def _present(self, results: Sequence[tuple[Floats, Ends]]) -> Any:
        if self._only:
            return self._only.present(*results[0], self._samples)
        return {
            name: timeline.present(*result, self._samples)
            for (name, timeline), result in zip(self._timelines.items(), results, strict=True)
        }

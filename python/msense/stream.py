"""Running a model on samples as they arrive."""

import threading
from collections.abc import Callable
from typing import Any

from msense.arrays import Floats
from msense.engine import Channel


class Stream:
    """Takes chunks of any size. Joined together, its results equal those of one call."""

    def __init__(self, channel: Channel, prepare: Callable[[Any], Floats], width: int) -> None:
        self._channel = channel
        self._prepare = prepare
        self._width = width
        self._lock = threading.Lock()

    def push(self, chunk: Any) -> Floats:
        """The output rows that this chunk completes; often there are none."""
        samples = self._prepare(chunk)
        with self._lock:
            rows, _ = self._channel.push(samples) if len(samples) else (samples[:0], None)
        return rows.reshape(-1, self._width)

    def flush(self) -> Floats:
        """Ends the clip and gives the rows that were held back. The stream can then start anew."""
        with self._lock:
            rows, _ = self._channel.flush()
        return rows.reshape(-1, self._width)

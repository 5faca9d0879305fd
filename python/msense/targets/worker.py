"""Running a model on a worker: a child process that speaks msense's protocol."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from msense import _native as native
from msense.arrays import Clips, Ends, Floats
from msense.engine import Channel, Profile
from msense.targets.link import ProcessLink

# For one step of a model, which even under emulation takes well under a second.
DEADLINE_SECONDS = 120

_CLOCKS = {native.TICK_NANOSECOND: ("ns", "measured"), native.TICK_PACKET: ("packets", "counted")}


class WorkerChannel:
    def __init__(self, link: ProcessLink, handle: Any, config: Any, output: int) -> None:
        self._kept = (link, handle)  # the remote points at both
        self._output = output
        self.remote = native.remote_open(link, handle, config)

    def push(self, chunk: Floats) -> tuple[Floats, Ends]:
        return native.remote_push(self.remote, chunk, self._output)  # type: ignore[no-any-return]

    def flush(self) -> tuple[Floats, Ends]:
        return native.remote_flush(self.remote, self._output)  # type: ignore[no-any-return]


class WorkerEngine:
    """Runs clips as a device would: a stream with the default steps of 20 ms."""

    def __init__(
        self, command: Sequence[str], handle: Any, deadline: float = DEADLINE_SECONDS
    ) -> None:
        self._command = command
        self._deadline = deadline
        self._handle = handle
        self._link: ProcessLink | None = None
        self._lock = threading.Lock()

    @contextmanager
    def _channel(self, clips: Clips, output: int) -> Iterator[WorkerChannel]:
        config = native.stream_defaults(native.model_describe(self._handle).rate)
        config.longest_clip = max((len(clip) for clip in clips), default=1)
        with self._lock:
            self._link = self._link or ProcessLink(self._command, self._deadline)
            try:
                yield WorkerChannel(self._link, self._handle, config, output)
            except (ConnectionError, KeyboardInterrupt):
                self.close()  # it stopped within a message; the next call starts a new worker
                raise

    def run(self, clips: Clips, output: int) -> tuple[Floats, Ends]:
        width = native.model_output(self._handle, output).width
        parts = [np.empty((0, width), np.float32)]
        ends = [np.empty(0, np.intp)]
        count = 0
        with self._channel(clips, output) as channel:
            for index, clip in enumerate(clips):
                try:
                    results = [channel.push(clip), channel.flush()]
                except ValueError as error:
                    raise ValueError(
                        f"clip {index}: {error}" if len(clips) > 1 else error
                    ) from None
                for rows, window_ends in results:
                    parts.append(rows.reshape(-1, width))
                    ends.append(window_ends + count)
                    count += len(rows)
        return np.concatenate(parts), np.concatenate(ends)

    def profile(self, clips: Clips) -> Profile:
        stages = range(native.model_describe(self._handle).stages)
        width = native.model_output(self._handle, 0).width
        totals = [[0 for _ in stages]]
        outputs = []
        with self._channel(clips, 0) as channel:
            for clip in clips:
                parts = [channel.push(clip)[0], channel.flush()[0]]
                outputs.append(np.concatenate([rows.reshape(-1, width) for rows in parts]))
                totals.append([native.remote_cost(channel.remote, stage)[1] for stage in stages])
            info = native.remote_describe(channel.remote)
        return Profile(np.diff(totals, axis=0), *_CLOCKS[info.tick], info.working_bytes, outputs)

    def open(self, config: Any, output: int) -> Channel:
        """A worker holds one stream, so each stream gets a worker of its own."""
        return WorkerChannel(
            ProcessLink(self._command, self._deadline), self._handle, config, output
        )

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

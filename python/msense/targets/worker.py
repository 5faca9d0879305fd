"""Running a model on a worker: a child process that speaks msense's protocol."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from msense import _native as native
from msense.arrays import Clips, Ends, Floats
from msense.engine import Channel, Profile, Wanted
from msense.settings import positive
from msense.targets.catalog import Target
from msense.targets.errors import WorkerError
from msense.targets.firmware import check_fit
from msense.targets.link import ProcessLink
from msense.targets.toolchain import build_worker

# For one step of a model, which even under emulation seldom takes a second.
DEADLINE_SECONDS = 30

# Each step is a round trip, which over a network costs more than the work.
_LONG_STEP_FLOATS = 1 << 18

_CLOCKS = {
    native.TICK_NANOSECOND: ("ns", "measured"),
    native.TICK_PACKET: ("packets", "counted"),
    native.TICK_INSTRUCTION: ("instructions", "counted"),
}


def worker_command(target: Target) -> list[str]:
    """The command that starts the target's worker, which is built first unless that is cached."""
    target.require()
    if target.board:
        return [*target.board.emulator, str(build_worker(target.board))]
    return list(target.command)


class WorkerChannel:
    def __init__(self, link: ProcessLink, handle: Any, config: Any, output: Wanted) -> None:
        self.link = link  # the remote points at it, and at the model
        self._handle = handle
        self.output = output
        self.longest_clip: int = config.longest_clip
        self.remote = self._ask(native.remote_open, link, handle, config)
        self.info = native.remote_describe(self.remote)

    def push(self, chunk: Floats) -> Any:
        return self._ask(native.remote_push, self.remote, chunk, self.output)

    def flush(self) -> Any:
        return self._ask(native.remote_flush, self.remote, self.output)

    def ticks(self, stage: int) -> int:
        return int(self._ask(native.remote_cost, self.remote, stage)[1])

    def stack_peak(self) -> int:
        return int(self._ask(native.remote_stack, self.remote))

    def _ask(self, call: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except (ValueError, MemoryError, WorkerError):
            raise
        except ConnectionError:
            self.link.fail("does not follow msense's protocol")
        except BaseException:  # such as Ctrl-C, within a message
            self.link.close()
            raise


class WorkerEngine:
    """An emulated board takes steps of 20 ms, as a device would; real hardware takes long ones."""

    def __init__(self, target: Target, handle: Any, deadline: float | None = None) -> None:
        self._target = target
        self._deadline = DEADLINE_SECONDS if deadline is None else positive("deadline", deadline)
        self._command: Sequence[str] = worker_command(target)
        self._handle = handle
        info = native.model_describe(handle)
        self._rowwise, self._rate, self._width = info.rowwise, info.rate, info.width
        self._link: ProcessLink | None = None
        self._idle: WorkerChannel | None = None  # the last one, if it ended all of its clips
        self._lock = threading.Lock()

    def _start(self) -> ProcessLink:
        return ProcessLink(self._command, self._deadline, self._target.name)

    def _open(self, link: ProcessLink, config: Any, output: Wanted) -> WorkerChannel:
        board = self._target.board
        if not board:
            config.step_rows = max(_LONG_STEP_FLOATS // self._width, 1)
        try:
            channel = WorkerChannel(link, self._handle, config, output)
        except MemoryError:  # beyond even the emulator, whose limit is not the one to name
            check_fit(self._target, ram=native.stream_data_size(self._handle, config, 1))
            raise
        if board:
            check_fit(self._target, ram=channel.info.working_bytes + board.stack)
        return channel

    @contextmanager
    def _channel(self, clips: Clips, output: int, *, fresh: bool) -> Iterator[WorkerChannel]:
        longest = max(map(len, clips), default=1)
        with self._lock:
            if not self._link or not self._link.is_usable:
                self._link = self._start()
            channel, self._idle = None if fresh else self._idle, None
            if not (  # opening sends the whole model, which takes longer than a few rows do
                channel
                and (channel.link, channel.output) == (self._link, output)
                and (self._rowwise or channel.longest_clip >= longest)
            ):
                config = native.stream_defaults(self._rate)
                config.longest_clip = longest
                channel = self._open(self._link, config, output)
            yield channel
            self._idle = channel

    def run(self, clips: Clips, output: int) -> tuple[Floats, Ends]:
        width = native.model_output(self._handle, output).width
        parts = [np.empty((0, width), np.float32)]
        ends = [np.empty(0, np.intp)]
        count = 0
        with self._channel(clips, output, fresh=False) as channel:
            for index, clip in enumerate(clips):
                try:
                    results = [channel.push(clip), self._end(channel, width)]
                except ValueError as error:
                    raise ValueError(
                        f"clip {index}: {error}" if len(clips) > 1 else error
                    ) from None
                for rows, window_ends in results:
                    parts.append(rows.reshape(-1, width))
                    ends.append(window_ends + count)
                    count += len(rows)
        return np.concatenate(parts), np.concatenate(ends)

    def _end(self, channel: WorkerChannel, width: int) -> Any:
        """Rowwise stages hold nothing back, so ending their clip is not worth a round trip."""
        if self._rowwise:
            return np.empty((0, width), np.float32), np.zeros(1, np.intp)
        return channel.flush()

    def profile(self, clips: Clips) -> Profile:
        stages = range(native.model_describe(self._handle).stages)
        width = native.model_output(self._handle, 0).width
        totals = [[0 for _ in stages]]
        outputs = []
        with self._channel(clips, 0, fresh=True) as channel:
            if channel.info.tick not in _CLOCKS:
                raise ValueError(f"the worker ({self._target.name}) has no clock to profile by")
            for clip in clips:
                parts = [channel.push(clip)[0], channel.flush()[0]]
                outputs.append(np.concatenate([rows.reshape(-1, width) for rows in parts]))
                totals.append([channel.ticks(stage) for stage in stages])
            stack = channel.stack_peak() or None
        unit, kind = _CLOCKS[channel.info.tick]
        ticks = np.diff(totals, axis=0)
        return Profile(ticks, unit, kind, channel.info.working_bytes, outputs, stack)

    def open(self, config: Any, output: Wanted) -> Channel:
        """A worker holds one stream, so each stream gets a worker of its own."""
        link = self._start()
        try:
            return self._open(link, config, output)
        except BaseException:
            link.close()
            raise

    def close(self) -> None:
        if self._link:
            self._link.close()

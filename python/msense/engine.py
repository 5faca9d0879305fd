"""Where a model's stages run. `LocalEngine` is this process; `targets` has the others."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense import runtime
from msense.arrays import Clips, Ends, Floats

Wanted = int | tuple[int, ...]  # outputs, by number

TIMED_RUNS = 7  # of each clip, for a median
MOST_STEP_ROWS = 16384  # of a stream in this process


@dataclass(frozen=True)
class Profile:
    """What running some clips cost."""

    ticks: NDArray[np.int64]  # clips x stages
    unit: str  # "ns", "packets" or "instructions"
    kind: str  # "measured" or "counted"
    working_bytes: int  # the open model and its workspace
    outputs: list[Floats]  # each clip's rows of the first output
    stack_bytes: int | None = None  # the most in use, where the target can tell


class Channel(Protocol):
    """An open stream. Both calls give an output's rows and where its windows end, as a pair.

    For a tuple of outputs, they give a list of those pairs.
    """

    def push(self, chunk: Floats) -> Any: ...
    def flush(self) -> Any: ...


class Engine(Protocol):
    def run(self, clips: Clips, output: int) -> tuple[Floats, Ends]: ...
    def profile(self, clips: Clips) -> Profile: ...
    def open(self, config: Any, output: Wanted) -> Channel: ...
    def close(self) -> None: ...


class LocalChannel:
    def __init__(self, handle: Any, config: Any, output: Wanted) -> None:
        config.simd = runtime.simd
        self._handle = handle  # the stream points into it, and into the workspace
        self._output = output
        self.workspace = np.empty(native.stream_size(handle, config), np.uint8)
        self.stream = native.stream_open(handle, config, self.workspace)

    def push(self, chunk: Floats) -> Any:
        return native.push(self.stream, chunk, self._output)

    def flush(self) -> Any:
        return native.flush(self.stream, self._output)


class LocalEngine:
    def __init__(self, handle: Any) -> None:
        self._handle = handle

    def run(self, clips: Clips, output: int) -> tuple[Floats, Ends]:
        return native.run(self._handle, clips, runtime.context(), output)  # type: ignore[no-any-return]

    def profile(self, clips: Clips) -> Profile:
        """Each stage's median time over several runs of each clip alone."""
        longest = max(map(len, clips))
        config = native.batch_config(self._handle, 1, longest, longest)
        config.clock = native.process_clock
        channel = LocalChannel(self._handle, config, 0)
        stages = range(native.model_describe(self._handle).stages)

        def run_once(clip: Floats) -> list[int]:
            native.stream_reset(channel.stream)
            native.push_clips(channel.stream, [clip], 0)
            return [native.stream_cost(channel.stream, stage)[1] for stage in stages]

        runs = [[run_once(clip) for _ in range(TIMED_RUNS)] for clip in clips]
        ticks = np.median(runs, axis=1).astype(np.int64)
        outputs = [native.push_clips(channel.stream, [clip], 0)[0] for clip in clips]
        memory = native.model_describe(self._handle).memory + channel.workspace.size
        return Profile(ticks, "ns", "measured", memory, outputs)

    def open(self, config: Any, output: Wanted) -> Channel:
        return LocalChannel(self._handle, config, output)

    def close(self) -> None:
        pass

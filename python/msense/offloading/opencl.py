"""The `opencl` target."""

import os
from functools import cache
from typing import Any

import numpy as np

from msense import _native as native
from msense.arrays import Clips
from msense.engine import TIMED_RUNS, Profile
from msense.offloading.session import Holdings, PlacedEngine, Policy, Session
from msense.targets import TARGETS, Target, TargetUnavailableError

# A batch is as many rows as make this many numbers in the widest value, from up to so many clips.
_BATCH_FLOATS = 1 << 21
_BATCH_CLIPS = 4096


@cache
def _opened(name: str, process: int) -> Any:
    """One for each process, since a fork cannot use its parent's."""
    try:
        return native.opencl_open(name)
    except (ValueError, ConnectionError) as error:
        raise TargetUnavailableError(str(error)) from None


def _device() -> Any:
    return _opened(os.environ.get("MSENSE_OPENCL", ""), os.getpid())


def device_name() -> str:
    """Of the first GPU, or else other device, whose name contains any `MSENSE_OPENCL`."""
    return str(native.opencl_name(_device()))


def remedy() -> str | None:
    try:
        _device()
    except TargetUnavailableError as error:
        return f"an OpenCL driver, and its headers when msense is installed ({error})"
    return None


def require_stages(handle: Any, stages: range) -> None:
    unable = [index for index in stages if not native.opencl_runs(handle, index)]
    if unable:
        names = ", ".join(f"{index} ({native.model_stage(handle, index).kind})" for index in unable)
        rest = unable[-1] + 1
        advice = f'; msense.split(model, {{0: "cpu", {rest}: "opencl"}}) gives it the stages after'
        raise ValueError(f"opencl cannot run stage {names}{advice if rest < stages.stop else ''}")


def _widths(handle: Any) -> list[int]:
    """Of the input, and of what each stage writes."""
    info = native.model_describe(handle)
    return [info.width, *(native.model_stage(handle, i).width for i in range(info.stages))]


def _batch_rows(handle: Any) -> int:
    return max(_BATCH_FLOATS // max(_widths(handle)), 1)


class OnOpenCL:
    def targets(self) -> set[Target]:
        return {TARGETS["opencl"]}

    def open(self, handle: Any, config: Any, holdings: Holdings) -> Any:
        batches = native.stream_defaults(config.rate)
        batches.longest_clip, batches.clock = config.longest_clip, config.clock
        batches.step_rows = _batch_rows(handle)
        batches.step_clips = min(batches.step_rows, _BATCH_CLIPS)
        return holdings.keep(native.opencl_runner(holdings.keep(_device()), handle, batches))


class OpenCLEngine(PlacedEngine):
    def __init__(self, handle: Any) -> None:
        self._stages = range(native.model_describe(handle).stages)
        require_stages(handle, self._stages)
        _device()
        super().__init__(OnOpenCL(), handle, Policy())

    def _config(self, clips: Clips) -> Any:
        config = super()._config(clips[:0])
        config.longest_clip = 2**31  # none of its stages holds a clip, so one upload serves all
        return config

    def profile(self, clips: Clips) -> Profile:
        """Each stage's median time over several runs of each clip alone, with the transfers."""
        config = self._config(clips)
        config.clock = native.process_clock
        session = Session(self._place, self._handle, config, 0, self._policy)

        def totals_after(clip: Any) -> list[int]:
            session.call(native.runner_push_clips, [clip], 0)
            return [session.call(native.opencl_cost, stage)[1] for stage in self._stages]

        totals = [[totals_after(clip) for _ in range(TIMED_RUNS + 1)] for clip in clips]
        ticks = np.median(np.diff(totals, axis=1), axis=1).astype(np.int64)
        outputs = [session.call(native.runner_push_clips, [clip], 0)[0] for clip in clips]
        session.close()
        floats = _batch_rows(self._handle) * sum(_widths(self._handle))
        return Profile(ticks, "ns", "measured", 4 * floats, outputs)

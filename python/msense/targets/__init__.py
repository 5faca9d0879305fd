"""The processors that a model can run on, other than this one."""

from typing import Any

from msense.engine import Engine
from msense.targets.catalog import TARGETS, Target, TargetLike, find
from msense.targets.errors import TargetUnavailableError, TooBigError, WorkerError
from msense.targets.exporting import export
from msense.targets.firmware import Sizes, run_program
from msense.targets.measuring import Footprint, check_flash, flash_bytes, footprint, peak_ram
from msense.targets.worker import WorkerEngine, worker_command

__all__ = [
    "TARGETS",
    "Footprint",
    "Sizes",
    "Target",
    "TargetLike",
    "TargetUnavailableError",
    "TooBigError",
    "WorkerError",
    "check_flash",
    "engine_for",
    "export",
    "find",
    "flash_bytes",
    "footprint",
    "peak_ram",
    "prepare",
    "run_program",
]


def prepare(target: TargetLike) -> list[str]:
    """Builds the target's worker unless that is cached, and returns the command that runs it."""
    return worker_command(find(target))


def engine_for(target: TargetLike, handle: Any, deadline: float | None = None) -> Engine:
    return WorkerEngine(find(target), handle, deadline)

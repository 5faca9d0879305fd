"""The processors that a model can run on, other than this one."""

from typing import Any

from msense.engine import Engine
from msense.settings import choose
from msense.targets.catalog import TARGETS, Target, TargetUnavailableError
from msense.targets.toolchain import build_worker
from msense.targets.worker import WorkerEngine

__all__ = ["TARGETS", "Target", "TargetUnavailableError", "engine_for", "prepare"]


def prepare(name: str) -> list[str]:
    """Builds the target's worker unless that is cached, and returns the command that runs it."""
    target = choose("target", name, TARGETS)
    target.require()
    return [*target.emulator, str(build_worker(target))] if target.emulator else []


def engine_for(name: str, handle: Any) -> Engine:
    return WorkerEngine(prepare(name), handle)

"""Which kernels and how many threads the C library uses."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msense import _native as native
from msense.display import notebook
from msense.settings import positive, whole

Progress = Callable[[float], None]

_LEVELS = {
    native.simd_name(level): level
    for level in range(native.SIMD_COUNT - 1, native.SIMD_BEST, -1)
    if native.simd_available(level)
}


def simd_levels() -> list[str]:
    """The instruction sets that this processor runs, fastest first."""
    return list(_LEVELS)


def _level(name: str, source: str) -> int:
    if name not in _LEVELS:
        raise ValueError(f"{source} must be one of {', '.join(_LEVELS)} here, not {name!r}")
    return int(_LEVELS[name])


simd = _level(os.environ.get("MSENSE_SIMD") or simd_levels()[0], "MSENSE_SIMD")

_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)
_threads: ContextVar[int] = ContextVar("threads", default=1)


@contextmanager
def use_simd(name: str) -> Iterator[None]:
    """Makes all threads use one of `simd_levels()` within a `with` block."""
    global simd
    before, simd = simd, _level(name, "the instruction set")
    try:
        yield
    finally:
        simd = before


@contextmanager
def use_threads(count: int) -> Iterator[None]:
    """Has this thread's calls share large batches and training among that many threads.

    It never changes a result. An estimator's own `n_jobs` comes first.
    """
    token = _threads.set(int(positive("count", whole("count", count))))
    try:
        yield
    finally:
        _threads.reset(token)


@contextmanager
def reporting_to(progress: Progress) -> Iterator[None]:
    """Has this thread's long calls report the share that is done. An exception cancels them."""
    token = _progress.set(progress)
    try:
        yield
    finally:
        _progress.reset(token)


def context() -> tuple[int, int, Progress | None]:
    """What the bindings take for an `msense_context`. In a notebook, a slow call shows a bar."""
    progress = _progress.get()
    if "ipykernel" in sys.modules and progress is None and notebook.is_running():
        progress = notebook.Bar("msense is working")
    return simd, _threads.get(), progress

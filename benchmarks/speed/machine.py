"""This machine: what it is, and the least time in which one of its cores could do a job."""

import ctypes
import platform
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

import msense
from msense import _native as native
from msense.engine import LocalChannel

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build" / "speed"  # what is slow to compile is kept here
DATA = ROOT.parent / "shared" / "data"


@cache
def _loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("limits.c"), Path(folder) / "limits.so"
        options = "-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"
        subprocess.run(["cc", *options, source, "-o", library], check=True)
        return ctypes.CDLL(str(library))


def _best_rate(name: str, *arguments: Any) -> float:
    loop = getattr(_loops(), name)
    loop.restype = ctypes.c_double

    def rate() -> float:
        start = time.thread_time()
        return loop(*arguments) / max(time.thread_time() - start, 1e-9)

    return max(rate() for _ in range(15))


@cache
def flops() -> float:
    return _best_rate("multiply_floats")


@cache
def int8_ops() -> float:
    """A second, or 0 without an instruction for dot products of bytes."""
    return _best_rate("multiply_bytes")


@cache
def bandwidth(size: int) -> float:
    """Bytes a second, in reading that many over and over."""
    block = np.ones(size + 64, np.uint8)
    aligned = ctypes.c_void_p(-(-block.ctypes.data // 64) * 64)
    passes = max(1, 2**25 // size)
    return _best_rate("read_bytes", aligned, ctypes.c_size_t(size), ctypes.c_size_t(passes))


@dataclass(frozen=True)
class Work:
    """What a job must do at least. `size` is the bytes that it must read or write."""

    flops: float = 0
    int8_ops: float = 0
    size: int = 0

    @classmethod
    def of(cls, model: Any, X: Any) -> Self:
        """For a model or front end on many rows or clips, by its stages' own estimates."""
        if not isinstance(model, msense.Model):
            model = msense.convert(model.fit(X))
        clips = [np.reshape(X, (len(X), -1))] if model.takes_rows else list(X)
        longest = max(map(len, clips))
        config = native.batch_config(model.handle, 1, longest, longest)
        channel = LocalChannel(model.handle, config, 0)
        results, _ = native.push_clips(channel.stream, clips, 0)
        operations = {False: 0, True: 0}
        for number, stage in enumerate(model.stages):
            rows, _ = native.stream_cost(channel.stream, number)
            operations["int8" in stage.kind] += rows * stage.work
        # A row reads only a little of each tree.
        weights = sum(stage.nbytes for stage in model.stages if "forest" not in stage.kind)
        size = weights + sum(clip.nbytes for clip in clips) + results.nbytes
        return cls(operations[False], operations[True], size)

    @classmethod
    def of_fft(cls, rows: int, length: int) -> Self:
        """By the usual count for real transforms."""
        return cls(flops=2.5 * rows * length * np.log2(length), size=8 * rows * length)

    def least_seconds(self) -> float | None:
        if self.int8_ops and not int8_ops():
            return None
        arithmetic = self.flops / flops() + self.int8_ops / (int8_ops() or 1)
        # The power of two below, since a smaller block is never read more slowly.
        block = 1 << int(np.clip(np.log2(self.size or 1), 12, 28))
        return max(arithmetic, self.size / bandwidth(block))


def processor() -> str:
    info = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)$", info, re.M))
    if len(fields) < 3:
        return platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def limits() -> dict[str, float]:
    """In units of 10^9 a second."""
    rates = {"GFLOP/s in float32": flops(), "GOP/s in int8": int8_ops()}
    rates |= {f"GB/s from {size} KB": bandwidth(size << 10) for size in (16, 512)}
    rates |= {f"GB/s from {size} MB": bandwidth(size << 20) for size in (8, 128)}
    return {unit: rate / 1e9 for unit, rate in rates.items() if rate}

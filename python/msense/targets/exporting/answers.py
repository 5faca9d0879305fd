"""The known answers of an exported project's self-test."""

import zlib
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from msense import _native as native
from msense.arrays import Floats
from msense.engine import LocalChannel
from msense.targets.exporting.library import is_front_end

if TYPE_CHECKING:
    from msense.model import Model

# Quiet, middling and loud, since a model may be sure of its answer, or silent, at some levels.
_AUDIO_LEVELS = 2**-7, 2**-4, 2**-1
_OTHER_LEVELS = 2**-3, 2**0, 2**3

_EXTRA_ROWS = 3  # for a model of feature rows


@dataclass(frozen=True)
class Answer:
    rows: int
    last_row: Floats


@dataclass(frozen=True)
class SelfTest:
    rows: int  # of each clip
    levels: tuple[float, ...]
    answers: list[list[Answer]]  # for each level and output
    features: int  # the last value that only front ends lead to
    checksums: list[int]  # of all its rows, for each level


def _noise(count: int) -> Floats:
    """As `noise` in self_test.c, which so needs no room for its input."""
    mixed = np.arange(count, dtype=np.uint32)
    for _ in range(2):
        mixed = (mixed ^ mixed >> np.uint32(15)) * np.uint32(0x9E3779B1)
    return ((mixed >> np.uint32(16)).astype(np.float32) - 32768) / np.float32(32768)


def known_answers(model: "Model", config: Any) -> SelfTest:
    """Clips are long enough for every output to give a row, if the longest clip allows that."""
    shortest = max(output.shortest for output in model.outputs.values())
    rows = shortest + (int(model.rate / 4) or _EXTRA_ROWS)
    if not any(output.window for output in model.outputs.values()):
        rows = min(rows, config.longest_clip)
    levels = _AUDIO_LEVELS if model.audio else _OTHER_LEVELS
    clip = _noise(rows * model.width).reshape(rows, model.width)

    features = len(list(takewhile(is_front_end, (stage.kind for stage in model.stages))))

    def numbers(level: float, output: int) -> Floats:
        channel = LocalChannel(model.handle, config, output)
        native.stream_tap(channel.stream, features)
        parts = channel.push(clip * np.float32(level))[0], channel.flush()[0]
        return np.concatenate([part.ravel() for part in parts])

    def answer(level: float, output: int) -> Answer:
        given = numbers(level, output).reshape(-1, native.model_output(model.handle, output).width)
        return Answer(len(given), given[-1:].ravel())

    count = len(model.outputs)
    answers = [[answer(level, output) for output in range(count)] for level in levels]
    checksums = [zlib.crc32(numbers(level, count).tobytes()) for level in levels]
    return SelfTest(rows, levels, answers, features, checksums)

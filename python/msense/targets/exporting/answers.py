"""The known answers of an exported project's self-test."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from msense import _native as native
from msense.arrays import Floats
from msense.engine import LocalChannel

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

    def answer(level: float, output: int) -> Answer:
        width = native.model_output(model.handle, output).width
        channel = LocalChannel(model.handle, config, output)
        parts = channel.push(clip * np.float32(level))[0], channel.flush()[0]
        given = np.concatenate([part.reshape(-1, width) for part in parts])
        return Answer(len(given), given[-1:].ravel())

    outputs = range(len(model.outputs))
    return SelfTest(rows, levels, [[answer(level, out) for out in outputs] for level in levels])

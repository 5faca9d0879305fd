"""Mild changes to test clips that should not change their labels, and often do."""

import zlib
from typing import Any

import numpy as np

from msense.arrays import Floats, as_clips
from msense.data import Dataset
from msense.study.extraction import Change

PADDED_SECONDS = 5
GAIN_DB = -12
SNR_DB = 20

NOTE = (
    f"Stress losses are accuracy points lost when the test clips get {GAIN_DB} dB of gain, white "
    f"noise at {SNR_DB} dB SNR or, for audio, silence to {PADDED_SECONDS} s (at least 1 s of it)."
)


def stresses(data: Dataset, seed: int) -> dict[str, Change]:
    if not data.rate:
        raise ValueError("stress needs signals with a rate, and the data holds rows of features")
    rate, audio = round(data.rate), data.kind == "audio"

    def padded(clip: Floats) -> Floats:
        length = max(PADDED_SECONDS * rate - len(clip), rate)
        return np.concatenate([clip, np.zeros((length, *clip.shape[1:]), np.float32)])

    def quieter(clip: Floats) -> Floats:
        return clip * np.float32(10 ** (GAIN_DB / 20))

    def noisy(clip: Floats) -> Any:
        rng = np.random.default_rng([seed, zlib.crc32(clip.tobytes())])  # the same for every model
        level = clip.std(axis=0) * np.float32(10 ** (-SNR_DB / 20))
        return clip + level * rng.standard_normal(clip.shape, np.float32)

    def on_each(change: Change) -> Change:
        return lambda X: [change(clip) for clip in as_clips(X, pcm=audio)]

    changes = ({"padding": padded} if audio else {}) | {"gain": quieter, "noise": noisy}
    return {name: on_each(change) for name, change in changes.items()}

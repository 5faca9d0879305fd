"""What the audio applications do with their training data."""

from typing import Any

import numpy as np

from msense.arrays import Floats, as_signal
from msense.data import Dataset, Signal


def sound_clips(name: str, data: Any, rate: float) -> tuple[list[Floats], Any]:
    """A data set's clips as one channel at that rate, and their labels."""
    if not isinstance(data, Dataset) or not data.rate or len(data) == 0:
        raise ValueError(f"{name} must be an msense.Dataset of recordings")
    clips = [as_signal(clip, name, rate=data.rate, pcm=True) for clip in data.X]
    if any(clip.size != len(clip) for clip in clips):
        raise ValueError(f"{name} must have one channel")
    sounds = (Signal(clip.reshape(-1), data.rate, kind="audio") for clip in clips)
    return [sound.resampled(rate).samples for sound in sounds], data.y


def by_label(clips: list[Floats], y: Any) -> dict[Any, list[Floats]]:
    return {
        label: [clips[i] for i in np.flatnonzero(y == label)] for label in np.unique(y).tolist()
    }

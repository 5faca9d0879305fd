"""What the audio applications do with their training data."""

from typing import Any

import numpy as np

from msense.arrays import Floats, as_signal
from msense.data import Dataset


def sound_clips(name: str, data: Any, rate: float) -> tuple[list[Floats], Any]:
    """A data set's clips as one channel at that rate, and their labels."""
    if not isinstance(data, Dataset) or not data.rate or len(data) == 0:
        raise ValueError(f"{name} must be an msense.Dataset of recordings")
    clips = [as_signal(clip, name, rate=rate, pcm=True) for clip in data.resampled(rate).X]
    if any(clip.size != len(clip) for clip in clips):
        raise ValueError(f"{name} must have one channel")
    return [clip.reshape(-1) for clip in clips], data.y


def by_label(clips: list[Floats], y: Any) -> dict[Any, list[Floats]]:
    return {
        label: [clips[i] for i in np.flatnonzero(y == label)] for label in np.unique(y).tolist()
    }

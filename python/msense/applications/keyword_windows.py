"""The windows that a keyword spotter learns from, cut as a stream would give them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense.arrays import Floats
from msense.pipelines.augmentation import Augmented

FILLER = 0  # words are numbered from 1
FRAME_RATE = 50
_LONGEST_PAUSE_SECONDS = 0.4
_CLIPS_AT_ONCE = 256
# As shares of a window: a word this near to its middle is in it, and one this far from it is not.
_NEAR, _FAR = 0.15, 0.55


def _middle(clip: Floats) -> float:
    """The sample around which the clip's energy lies."""
    energy = np.square(clip - clip.mean(), dtype=float) + 1e-20
    return float(np.average(np.arange(len(clip)), weights=energy))


def windows_of_stream(
    clips: list[Floats], words: NDArray[Any], front: Any, length: int, rng: np.random.Generator
) -> tuple[Floats, NDArray[Any]]:
    """Plays the clips in turn. Cuts a window around each word, and others at random in between."""
    frame = int(front.rate // FRAME_RATE)  # a hop is the whole samples that fit
    edge = np.zeros(length * frame, np.float32)
    pauses = (rng.uniform(0, _LONGEST_PAUSE_SECONDS, len(clips)) * front.rate).astype(int)
    parts = [np.pad(clip, (0, pause)) for clip, pause in zip(clips, pauses, strict=True)]
    frames = front(np.concatenate([edge, *parts, edge, edge]))
    starts = len(edge) + np.cumsum([0, *map(len, parts[:-1])])
    spoken = np.flatnonzero(words != FILLER)
    middles = np.array([starts[i] + _middle(clips[i]) for i in spoken]) / frame

    others = rng.uniform(length / 2, len(frames) - 2 * length, len(frames) // length)
    others = others[(abs(others[:, None] - middles) > _FAR * length).all(axis=1)]
    moved = middles + rng.uniform(-_NEAR, _NEAR, len(middles)) * length
    firsts = (np.concatenate([moved, others]) - length / 2).astype(int)
    labels = np.concatenate([words[spoken], np.full(len(others), FILLER)])
    return frames[firsts[:, None] + np.arange(length)], labels


def training_windows(
    clips: list[Floats], words: NDArray[Any], front: Any, length: int, copies: int, seed: int
) -> tuple[Floats, NDArray[Any]]:
    rng = np.random.default_rng(seed)
    changes = Augmented(front, snr_db=(10, 40), gain_db=10, stretch=0.15, random_state=seed)
    cut = []
    for copy in range(1 + copies):
        order = rng.permutation(len(clips))
        for some in np.array_split(order, -(-len(order) // _CLIPS_AT_ONCE)):
            played = [clips[i] for i in some]
            played = changes.vary(played, copy) if copy else played
            cut.append(windows_of_stream(played, words[some], front, length, rng))
    windows, labels = zip(*cut, strict=True)
    return np.concatenate(windows), np.concatenate(labels)

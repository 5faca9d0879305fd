"""Counting speakers: each window's mean cepstrum is whitened, and clustered as it comes."""

from collections.abc import Sequence

import numpy as np

from msense import _native as native
from msense.arrays import Floats
from msense.building.wiring import Wiring
from msense.open_world.embedding import whitening

_TURN_SECONDS = 3, 12
_MOST_SECONDS_EACH = 40
_LEAST_SECONDS = 12  # for a voice to count; shared windows make stray voices with fewer


def conversation(
    speakers: Sequence[Sequence[Floats]], rate: float, rng: np.random.Generator
) -> Floats:
    """Each speaker's clips, for up to 40 s, dealt into turns of 3 to 12 s in a random order."""
    turns = []
    for clips in speakers:
        speech = np.concatenate([clips[i] for i in rng.permutation(len(clips))])
        speech = speech[: round(_MOST_SECONDS_EACH * rate)]
        ends = np.cumsum(rng.uniform(*_TURN_SECONDS, _MOST_SECONDS_EACH) * rate).astype(int)
        turns += np.split(speech, ends[ends < len(speech)])
    return np.concatenate([turns[i] for i in rng.permutation(len(turns))])


def add_counter(wiring: Wiring, voices: int, examples: list[Floats], window: float) -> int:
    """Counts the rows of `voices`, given those that each of several speakers gives."""
    examples = [rows for rows in examples if len(rows) >= 2]
    if len(examples) < 2:
        raise ValueError("speakers: counting needs two people with two windows of speech each")
    numbers = np.repeat(np.arange(len(examples)), [len(rows) for rows in examples])
    whiten = whitening(np.concatenate(examples), numbers, native.whitening_defaults())
    config = native.count_defaults()
    config.threshold *= float(np.mean([whiten.run(rows).var(axis=0, ddof=1) for rows in examples]))
    config.least = max(round(_LEAST_SECONDS / window), 1)
    return wiring.add(wiring.through(voices, whiten), native.add_count, config)

"""Counting speakers: each window's mean cepstrum is whitened, and clustered as it comes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from msense import _native as native
from msense.arrays import Floats
from msense.open_world.embedding import whitening
from msense.settings import configure
from msense.wiring import INPUT, Wiring

_TURN_SECONDS = 3, 12
_MOST_SECONDS_EACH = 40
_LEAST_SECONDS = 12  # for a voice to count; shared windows make stray voices with fewer
_REHEARSALS = 42
_THRESHOLDS = np.geomspace(0.02, 4, 48)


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


def _add_count(builder: Any, threshold: float, least: int) -> None:
    native.add_count(builder, configure(native.count_defaults(), threshold=threshold, least=least))


def _best_threshold(talks: list[Floats], counts: list[int], least: int) -> float:
    errors = []
    for threshold in _THRESHOLDS:
        wiring = Wiring(talks[0].shape[1], 0)
        count = wiring.add(wiring.one_by_one(INPUT), _add_count, threshold, least)
        found, _ = wiring.rows(count, talks)
        errors.append(np.abs(found[np.cumsum([len(t) for t in talks]) - 1, 0] - counts).mean())
    # Neighbours have a say, so that the choice lies in a broad valley and not in a lucky dip.
    return float(_THRESHOLDS[2 + np.convolve(errors, np.ones(5), "valid").argmin()])


def add_counter(
    wiring: Wiring,
    voices: int,
    speakers: Mapping[Any, list[Floats]],
    rate: float,
    window: float,
    rng: np.random.Generator,
) -> int:
    """Counts the rows of `voices`, with the threshold that suits talks among these speakers."""

    def overhear(cast: list[list[Floats]]) -> Floats:
        return wiring.rows(voices, [conversation(cast, rate, rng)])[0]

    people = list(speakers.values())
    own = [overhear([clips]) for clips in people]
    people = [clips for clips, rows in zip(people, own, strict=True) if len(rows) >= 2]
    own = [rows for rows in own if len(rows) >= 2]
    if len(people) < 2:
        raise ValueError("speakers: counting needs two people with two windows of speech each")
    numbers = np.repeat(np.arange(len(own)), [len(rows) for rows in own])
    whiten = whitening(np.concatenate(own), numbers, native.whitening_defaults())

    counts = [2 + i % (min(len(people), 8) - 1) for i in range(_REHEARSALS)]
    casts = ([people[i] for i in rng.choice(len(people), n, replace=False)] for n in counts)
    talks = [whiten.run(overhear(cast)) for cast in casts]
    least = max(round(_LEAST_SECONDS / window), 1)
    threshold = _best_threshold(talks, counts, least)
    return wiring.add(wiring.through(voices, whiten), _add_count, threshold, least)

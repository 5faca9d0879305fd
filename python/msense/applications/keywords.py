"""Keyword spotting on a stream, after Chen, Parada and Heigold (2014)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

import msense
from msense import _native as native
from msense import presets
from msense.applications.recordings import sound_clips
from msense.arrays import Floats
from msense.data import Dataset
from msense.model import Model
from msense.settings import positive, samples_in, whole
from msense.wiring import INPUT, Wiring

_FILLER = 0  # words are numbered from 1
_FRAME_RATE = 50
_LONGEST_PAUSE_SECONDS = 0.4
_CLIPS_AT_ONCE = 256
# As shares of a window: a word this near to its middle is in it, and one this far from it is not.
_NEAR, _FAR = 0.15, 0.55


def _middle(clip: Floats) -> float:
    """The sample around which the clip's energy lies."""
    energy = np.square(clip - clip.mean(), dtype=float) + 1e-20
    return float(np.average(np.arange(len(clip)), weights=energy))


def _windows_of_stream(
    clips: list[Floats], words: NDArray[Any], front: Any, length: int, rng: np.random.Generator
) -> tuple[Floats, NDArray[Any]]:
    """Plays the clips in turn. Cuts a window around each word, and others at random in between."""
    frame = int(front.rate // _FRAME_RATE)  # a hop is the whole samples that fit
    edge = np.zeros(length * frame, np.float32)
    pauses = (rng.uniform(0, _LONGEST_PAUSE_SECONDS, len(clips)) * front.rate).astype(int)
    parts = [np.pad(clip, (0, pause)) for clip, pause in zip(clips, pauses, strict=True)]
    frames = front(np.concatenate([edge, *parts, edge, edge]))
    starts = len(edge) + np.cumsum([0, *map(len, parts[:-1])])
    spoken = np.flatnonzero(words != _FILLER)
    middles = np.array([starts[i] + _middle(clips[i]) for i in spoken]) / frame

    others = rng.uniform(length / 2, len(frames) - 2 * length, len(frames) // length)
    others = others[(abs(others[:, None] - middles) > _FAR * length).all(axis=1)]
    moved = middles + rng.uniform(-_NEAR, _NEAR, len(middles)) * length
    firsts = (np.concatenate([moved, others]) - length / 2).astype(int)
    labels = np.concatenate([words[spoken], np.full(len(others), _FILLER)])
    return frames[firsts[:, None] + np.arange(length)], labels


def _examples(
    clips: list[Floats], words: NDArray[Any], front: Any, length: int, copies: int, seed: int
) -> tuple[Floats, NDArray[Any]]:
    rng = np.random.default_rng(seed)
    changes = msense.Augmented(front, snr_db=(10, 40), gain_db=10, stretch=0.15, random_state=seed)
    cut = []
    for copy in range(1 + copies):
        order = rng.permutation(len(clips))
        for some in np.array_split(order, -(-len(order) // _CLIPS_AT_ONCE)):
            played = [clips[i] for i in some]
            played = changes.vary(played, copy) if copy else played
            cut.append(_windows_of_stream(played, words[some], front, length, rng))
    windows, labels = zip(*cut, strict=True)
    return np.concatenate(windows), np.concatenate(labels)


def _add_level(builder: Any) -> None:
    """Close to the level of a window's loudest band."""
    native.add_statistics(builder, native.MAX, [])
    native.add_softmax_over(builder, native.builder_width(builder), native.LOG_SUM_EXP)


def keyword_spotter(
    data: Dataset,
    phrases: Sequence[str],
    *,
    threshold: float = 0.8,
    rate: float = 16000,
    window: float = 1,
    hop: float = 0.1,
    smoothing: float = 0.3,
    span: float | None = None,
    classifier: Any = None,
    copies: int = 4,
    seed: int = 0,
) -> Model:
    """Trains a model whose output "keyword" gives one decision each time that a phrase is said.

    Its output "confidence" has a column for each phrase, and a row for each window.

    Args:
        data: clips of one word each, labelled by it. Clips with other labels, of any length, are
            what to ignore: give plenty of other speech and noise.
        phrases: words, or several with spaces between them, which may then come in any order.
        threshold: the confidence, from 0 to 1, at which a phrase is reported.
        window, hop: the seconds that the classifier hears at once, and from one time to the next.
        smoothing: seconds over which its probabilities are averaged.
        span: seconds within which a phrase's words must come. A phrase that is said twice within
            it is reported once. None for 1, or for `smoothing` if all phrases are single words.
        classifier: of log-mel frames; None for the `crnn` preset.
        copies: of the data with noise, and with other gains and speeds, to train on as well.
    """
    clips, y = sound_clips("data", data, positive("rate", rate))
    if isinstance(phrases, str) or not phrases or len(set(phrases)) < len(phrases):
        raise ValueError("phrases must be a list of different words or phrases")
    labels = y.astype(str)
    said = [[phrase] if phrase in labels else phrase.split() or [phrase] for phrase in phrases]
    words = sorted({word for phrase in said for word in phrase})
    if missing := [word for word in words if word not in labels]:
        raise ValueError(f"phrases: no clip is labelled {missing[0]!r}")
    if positive("threshold", threshold) > 1:
        raise ValueError(f"threshold must be at most 1, not {threshold}")
    # Frames overlap, so a clip of just one window holds one fewer than it has hops.
    length = max(samples_in("window", window, _FRAME_RATE) - 1, 1)
    step = samples_in("hop", hop, _FRAME_RATE)
    if span is None:
        span = 1 if max(map(len, said)) > 1 else smoothing
    smoothed, spanned = (
        samples_in(name, seconds, _FRAME_RATE / step)
        for name, seconds in (("smoothing", smoothing), ("span", span))
    )
    if classifier is None:
        classifier = msense.NetworkClassifier(presets.crnn(), epochs=8, random_state=seed)

    front = msense.LogMel(rate, frame_ms=30, hop_ms=1000 / _FRAME_RATE, bands=32, floor_db=-80)
    numbers = np.where(np.isin(labels, words), np.searchsorted(words, labels) + 1, _FILLER)
    X, numbers = _examples(clips, numbers, front, length, whole("copies", copies), seed)
    network = msense.convert(clone(classifier).fit(X, numbers))
    if not network.output().probabilities:
        raise ValueError("classifier must give probabilities")

    wiring = Wiring(1, rate)
    frames = wiring.add(wiring.through(INPUT, front), native.add_windows, length, step)
    # The network rests while the sound is well below that of all but the quietest words.
    quiet_db = np.percentile(X[numbers != _FILLER].max(axis=(1, 2)), 1) - 6
    audible = wiring.gate(frames, wiring.add(frames, _add_level), float(quiet_db))
    powers = [[0, *((word in phrase) / len(set(phrase)) for word in words)] for phrase in said]
    confidence = wiring.add(
        wiring.through(audible, network), native.add_confidence, powers, smoothed, spanned
    )
    wiring.deliver("keyword", wiring.add(confidence, native.add_trigger, threshold), phrases)
    wiring.deliver("confidence", confidence)
    return wiring.finish()

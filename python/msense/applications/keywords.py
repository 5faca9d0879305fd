"""Keyword spotting on a stream, after Chen, Parada and Heigold (2014)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

import msense
from msense import _native as native
from msense import presets
from msense.applications.keyword_windows import FILLER, FRAME_RATE, training_windows
from msense.applications.recordings import sound_clips
from msense.building.wiring import INPUT, Wiring
from msense.data import Dataset
from msense.model import Model
from msense.settings import positive, samples_in, whole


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
    rate, threshold = positive("rate", rate), positive("threshold", threshold)
    clips, y = sound_clips("data", data, rate)
    if isinstance(phrases, str) or not 0 < len(set(phrases)) == len(phrases):
        raise ValueError("phrases must be a list of different words or phrases")
    labels = y.astype(str)
    said = [[phrase] if phrase in labels else phrase.split() or [phrase] for phrase in phrases]
    words = sorted({word for phrase in said for word in phrase})
    if missing := [word for word in words if word not in labels]:
        raise ValueError(f"phrases: no clip is labelled {missing[0]!r}")
    if threshold > 1:
        raise ValueError(f"threshold must be at most 1, not {threshold}")
    # Frames overlap, so a clip of just one window holds one fewer than it has hops.
    length = max(samples_in("window", window, FRAME_RATE) - 1, 1)
    step = samples_in("hop", hop, FRAME_RATE)
    if span is None:
        span = 1 if max(map(len, said)) > 1 else smoothing
    smoothed, spanned = (
        samples_in(name, seconds, FRAME_RATE / step)
        for name, seconds in (("smoothing", smoothing), ("span", span))
    )
    if classifier is None:
        classifier = msense.NetworkClassifier(presets.crnn(), epochs=8, random_state=seed)

    front = msense.LogMel(rate, frame_ms=30, hop_ms=1000 / FRAME_RATE, bands=32, floor_db=-80)
    numbers = np.where(np.isin(labels, words), np.searchsorted(words, labels) + 1, FILLER)
    X, numbers = training_windows(clips, numbers, front, length, whole("copies", copies), seed)
    network = msense.convert(clone(classifier).fit(X, numbers))
    if not network.output().probabilities:
        raise ValueError("classifier must give probabilities")

    wiring = Wiring(1, rate)
    frames = wiring.add(wiring.through(INPUT, front), native.add_windows, length, step)
    # The network rests while the sound is well below that of all but the quietest words.
    quiet_db = np.percentile(X[numbers != FILLER].max(axis=(1, 2)), 1) - 6
    audible = wiring.gate(frames, wiring.add(frames, _add_level), float(quiet_db))
    powers = [[0, *((word in phrase) / len(set(phrase)) for word in words)] for phrase in said]
    confidence = wiring.add(
        wiring.through(audible, network), native.add_confidence, powers, smoothed, spanned
    )
    wiring.deliver("keyword", wiring.add(confidence, native.add_trigger, threshold), phrases)
    wiring.deliver("confidence", confidence)
    return wiring.finish()

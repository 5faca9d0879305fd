"""Speaker identification: a background mixture, and one adapted from it for each speaker."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from msense import _native as native
from msense import runtime
from msense.arrays import Floats, as_clips
from msense.building.wiring import INPUT, Wiring
from msense.model import Model
from msense.settings import configure

NOBODY = "unknown"
_COMPONENTS = 64
_EVIDENCE = 10  # frames that a window counts as, for its probabilities


def enrol(model: Model, name: str, clips: Any, *, strictness: float = 0.6) -> Model:
    """A copy of a `listener` that also knows this speaker, or knows them anew.

    The clips are played end to end, and should hold 15 s of speech or more. No other speaker's
    score changes, and nothing is needed but the model.

    Args:
        strictness: to be taken for this speaker, a window must beat "unknown" by this share of
            what their own speech does. Higher lets in fewer strangers, and misses the speaker more.
    """
    if not isinstance(name, str) or not name or "\0" in name:
        raise ValueError(f"name must be text, not {name!r}")
    given = list(as_clips(clips, rate=model.rate, pcm=model.audio))
    if not given:
        raise ValueError("clips must hold at least one recording")
    output, joined = model.output("speaker").index, [np.concatenate(given)]
    config = configure(native.enrol_defaults(), strictness=strictness)
    return Model(native.enrol(model.handle, output, name, joined, config, runtime.context()))


def identifier(frames: Mapping[Any, Floats], seed: int) -> Model:
    """From the frames of a window to the speaker, given each speaker's frames."""
    everyone = np.concatenate(list(frames.values()))
    wiring = Wiring(everyone.shape[1], 0)
    config = configure(native.gmm_defaults(), components=_COMPONENTS, evidence=_EVIDENCE, seed=seed)
    scores = wiring.add(INPUT, native.train_background, everyone, config, runtime.context())
    wiring.deliver("speaker", scores, [NOBODY])
    model = wiring.finish()
    for name, own in frames.items():
        model = enrol(model, str(name), [own])
    return model

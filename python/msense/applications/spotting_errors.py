"""How a keyword spotter's misses trade against its false alarms."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from msense import _native as native
from msense.arrays import Floats
from msense.building.wiring import INPUT, Wiring
from msense.model import Model

_THRESHOLDS = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)


def _detections(confidences: Floats, threshold: float) -> Iterable[tuple[int, int]]:
    """The windows in which the model would report a phrase at that threshold, and the phrases."""
    wiring = Wiring(confidences.shape[1], 0)
    fired = wiring.add(wiring.add(INPUT, native.add_apart), native.add_trigger, threshold)
    rows, ends = wiring.rows(fired, [confidences])
    return zip(np.flatnonzero(np.diff(ends, prepend=0)), rows.argmax(axis=1), strict=True)


def spotting_errors(
    model: Model,
    chunks: Iterable[Any],
    said: Sequence[tuple[float, float, str]],
    *,
    thresholds: Sequence[float] = _THRESHOLDS,
    lateness: float = 1,
) -> pd.DataFrame:
    """For each threshold, the share of phrases that are missed and the false alarms in an hour.

    Args:
        chunks: of one long recording, at the model's rate.
        said: the start and end in seconds, and the phrase, for each time that one is said.
        lateness: seconds after its end for which a phrase may still be reported. Only the first
            report of it is right.
    """
    output, phrases = model.output("confidence"), model.output("keyword").classes
    assert phrases is not None
    assert output.window
    assert output.hop
    if unknown := [phrase for _, _, phrase in said if phrase not in phrases]:
        raise ValueError(f"said: the model does not listen for {unknown[0]!r}")
    stream = model.stream("confidence")
    confidences = np.concatenate([*map(stream.push, chunks), stream.flush()])
    if len(confidences) == 0:
        raise ValueError(f"chunks must hold at least {output.window:g} s")
    hours = ((len(confidences) - 1) * output.hop + output.window) / 3600
    truth = pd.DataFrame(said, columns=["start", "end", "phrase"])
    starts, ends, names = (truth[column].to_numpy() for column in truth)

    table = []
    for threshold in thresholds:
        missed, false_alarms = np.ones(len(truth), bool), 0
        for window, phrase in _detections(confidences, float(threshold)):
            time = window * output.hop + output.window
            fits = (
                missed & (names == phrases[phrase]) & (starts <= time) & (time <= ends + lateness)
            )
            missed[np.flatnonzero(fits)[:1]] = False
            false_alarms += not fits.any()
        table.append((threshold, missed.mean() if len(said) else np.nan, false_alarms / hours))
    return pd.DataFrame(table, columns=["threshold", "misses", "false_alarms_per_hour"])

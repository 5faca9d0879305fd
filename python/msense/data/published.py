"""Two public data sets, in the layouts that their authors published."""

import re
from pathlib import Path

import numpy as np

from msense.data.columns import pick
from msense.data.request import Contents, Request, checked_signal
from msense.data.text_files import read_table

# Bruno et al. 2013: Accelerometer-START-ACTIVITY-VOLUNTEER.txt
WRIST = re.compile(r"Accelerometer-\d{4}(?:-\d\d){5}-\w+-(?P<person>[fm]\d+)\.txt", re.I)
# Begleiter's EEG database: PERSON.rd.TRIAL, where the fourth letter is the class.
TRIAL = re.compile(r"(?P<person>co\d(?P<label>[ac])\d{7})\.rd\.\d+(\.gz)?", re.I)
TRIAL_LABELS = {"a": "alcoholic", "c": "control"}


def read_wrist(path: Path, request: Request) -> Contents:
    """Three axes at 32 Hz, where 0 to 63 stands for -1.5 to 1.5 g."""
    table, axes = read_table(path), ["x", "y", "z"]
    if len(table.names) != len(axes):
        raise ValueError(f"it has {len(table.names)} columns, and a wrist recording has 3")
    codes = np.column_stack([table.numbers(axis) for axis in range(len(axes))])
    for axis, bad in enumerate(((codes < 0) | (codes > 63) | (codes % 1 != 0)).T):
        if bad.any():
            table.refuse(axis, bad, "a code from 0 to 63")
    picks = pick(request.columns, len(axes), axes)
    g, names = -1.5 + 3 * codes[:, picks] / 63, [axes[i] for i in picks]
    return Contents([checked_signal(g, request.rate_of(32), names, "motion")])


def read_trial(path: Path, request: Request) -> Contents:
    """Rows of trial, channel, sample number and microvolts, at 256 Hz, channel by channel."""
    table = read_table(path)
    if len(table.names) != 4:
        raise ValueError(f"it has {len(table.names)} columns, and an EEG trial has 4")
    channels, names = table.frame[1].factorize()
    rows = np.arange(len(channels))
    if (bad := (table.numbers(2) != rows % 256) | (channels != rows // 256)).any():
        table.refuse(2, bad, "the next sample of its channel")
    if len(rows) != 64 * 256:
        raise ValueError(f"it has {len(rows)} values, and a trial has 256 for each of 64 channels")
    picks = pick(request.columns, 64, list(names))
    samples = table.numbers(3).reshape(64, 256)[picks].T
    return Contents([checked_signal(samples, request.rate_of(256), list(names[picks]), "eeg")])

"""EDF and BDF files, in the physical units that they declare."""

import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense.data.columns import kind_of, numbered_apart, pick
from msense.data.request import Contents, Request, checked_signal

SUFFIXES = (".edf", ".bdf")

_NOT_SIGNALS = ("status", "edf annotations", "bdf annotations")


def _open(path: Path) -> Any:
    try:
        import edfio
    except ImportError:
        raise ValueError("EDF and BDF files need edfio: pip install 'msense[edf]'") from None
    raw = path.read_bytes()
    if not raw.startswith((b"0 ", b"\xffBIOSEMI")):
        raise ValueError("cannot read it: it does not start as an EDF or BDF file does")
    read = edfio.read_bdf if raw[0] == 0xFF else edfio.read_edf
    # edfio only warns of missing records. A count of -1 is valid, and means "unknown".
    with warnings.catch_warnings(action="error", category=UserWarning):
        warnings.filterwarnings("ignore", ".* header indicates -1 data records")
        try:
            return read(raw, header_encoding="latin-1")
        except UserWarning as warning:
            reason = str(warning).partition(". ")[0]
            raise ValueError(f"it is cut short or damaged: {reason}") from None
        except (ValueError, LookupError, ArithmeticError, UnboundLocalError) as error:
            raise ValueError(f"cannot read it: its header is damaged: {error}") from None


def _onsets(edf: Any) -> NDArray[np.float64]:
    """When each record starts, in seconds. edfio's public interface does not tell."""
    for timekeeper in edf._annotation_signals:
        records = timekeeper.digital.reshape(edf.num_data_records, -1)
        return np.array([float(record.tobytes().partition(b"\x14")[0]) for record in records])
    return np.arange(edf.num_data_records) * float(edf.data_record_duration)


def _physical(channel: Any) -> NDArray[np.float32]:
    if channel.digital_min == channel.digital_max or channel.physical_min == channel.physical_max:
        raise ValueError(f"'{channel.label}' has no scale; leave it out with columns=")
    return np.asarray(channel.data, np.float32)


def read_edf(path: Path, request: Request) -> Contents:
    edf = _open(path)
    channels = [s for s in edf.signals if s.label.strip().lower() not in _NOT_SIGNALS]
    if not channels or edf.num_data_records == 0:
        raise ValueError("it has no samples")
    names = numbered_apart([channel.label.strip() for channel in channels])
    picks = pick(request.columns, len(channels), names)
    channels, names = [channels[i] for i in picks], [names[i] for i in picks]
    rates = {round(channel.sampling_frequency, 9) for channel in channels}
    rate, notes = request.rate_of(max(rates)), []
    if len(rates) > 1:
        notes = [f"Channels slower than {rate:g} Hz were resampled to that rate."]

    onsets = _onsets(edf)
    jumps = np.diff(onsets) - edf.data_record_duration
    breaks = np.flatnonzero(np.abs(jumps) > 0.5 / rate) + 1
    gaps = [f"time jumps by {jumps[i - 1]:g} s at record {i + 1}" for i in breaks]
    records = [_physical(channel).reshape(len(onsets), -1) for channel in channels]
    pieces = []
    for start, end in pairwise([0, *breaks, len(onsets)]):
        length = (end - start) * max(values.shape[1] for values in records)
        columns = [
            checked_signal(values[start:end].reshape(-1, 1), round(channel.sampling_frequency, 9))
            .resampled(rate)
            .samples[:length]
            for channel, values in zip(channels, records, strict=True)
        ]
        pieces.append(checked_signal(np.array(columns).T, rate, names, kind_of(names) or "eeg"))
    units = {name: s.physical_dimension for name, s in zip(names, channels, strict=True)}
    return Contents(pieces, gaps, notes, units)

"""EDF and BDF files, in the physical units that they declare."""

import warnings
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense.arrays import Floats
from msense.data.columns import kind_of, numbered_apart, pick
from msense.data.request import Contents, Request, checked_signal
from msense.data.signal import Signal

SUFFIXES = (".edf", ".bdf")

_NOT_SIGNALS = ("status", "edf annotations", "bdf annotations")
_BLOCK_VALUES = 1 << 16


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


def _scale_of(channel: Any) -> tuple[float, float]:
    """The gain, and the digital value that stands for 0."""
    if channel.digital_min == channel.digital_max or channel.physical_min == channel.physical_max:
        raise ValueError(f"'{channel.label}' has no scale; leave it out with columns=")
    gain = (channel.physical_max - channel.physical_min) / (
        channel.digital_max - channel.digital_min
    )
    return gain, channel.digital_max - channel.physical_max / gain


def _physical(channels: list[Any]) -> Floats:
    """Samples x channels, of one rate. In blocks, so that the doubles stay in cache."""
    scales = np.array([_scale_of(channel) for channel in channels])
    digital = np.array([channel.digital for channel in channels])
    samples = np.empty(digital.shape[::-1], np.float32)
    step = _BLOCK_VALUES // len(channels) + 1
    with np.errstate(over="ignore"):  # an infinity is refused later
        for first in range(0, len(samples), step):
            block = digital[:, first : first + step].astype(float)
            block -= scales[:, 1:]
            block *= scales[:, :1]
            samples[first : first + step] = block.T
    return samples


def _rate_of(channel: Any) -> float:
    return float(round(channel.sampling_frequency, 9))


def read_edf(path: Path, request: Request) -> Contents:
    edf = _open(path)
    channels = [s for s in edf.signals if s.label.strip().lower() not in _NOT_SIGNALS]
    if not channels or edf.num_data_records == 0:
        raise ValueError("it has no samples")
    names = numbered_apart([channel.label.strip() for channel in channels])
    picks = pick(request.columns, len(channels), names)
    channels, names = [channels[i] for i in picks], [names[i] for i in picks]
    rates = set(map(_rate_of, channels))
    rate, notes = request.rate_of(max(rates)), []
    if len(rates) > 1:
        notes = [f"Channels slower than {rate:g} Hz were resampled to that rate."]

    onsets = _onsets(edf)
    jumps = np.diff(onsets) - edf.data_record_duration
    breaks = np.flatnonzero(np.abs(jumps) > 0.5 / rate) + 1
    gaps = [f"time jumps by {jumps[i - 1]:g} s at record {i + 1}" for i in breaks]
    runs = [(own, _physical(list(run))) for own, run in groupby(channels, _rate_of)]
    longest = max(len(samples) for _, samples in runs) // len(onsets)
    pieces = []
    for start, end in pairwise([0, *breaks, len(onsets)]):
        parts = []
        for own, samples in runs:
            records = samples.reshape(len(onsets), -1)[start:end]
            part = checked_signal(records.reshape(-1, samples.shape[1]), own).resampled(rate)
            parts.append(part.samples[: (end - start) * longest])
        joined = np.column_stack(parts) if parts[1:] else parts[0]
        pieces.append(Signal(joined, rate, names, kind_of(names) or "eeg"))
    units = {name: s.physical_dimension for name, s in zip(names, channels, strict=True)}
    return Contents(pieces, gaps, notes, units)

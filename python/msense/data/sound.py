"""Sound files, scaled to [-1, 1]."""

import os
import re
import struct
import warnings
from pathlib import Path

import numpy as np
import soundfile

from msense.arrays import Floats, as_floats
from msense.data.columns import pick
from msense.data.request import Contents, Request, checked_signal

SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aiff", ".aif")

_UNIMPLEMENTED_FORMAT = 18  # libsndfile's error code
_BLOCK = 1 << 20


def _is_placeholder(size: int) -> bool:
    """A program that writes to a pipe cannot go back, and leaves a size near 2 or 4 GiB."""
    return min(abs(size - 2**31), abs(size - 2**32)) <= 2**17


def _check_header(sound: soundfile.SoundFile) -> None:
    """libsndfile reads what it can of a damaged file, and mentions the damage only in its log."""
    log = sound.extra_info
    if "lacks an end-of-stream bit" in log and "Junk after the last page" in log:
        raise ValueError("it is cut short: its last Ogg page is not whole")
    if "should be" not in log:
        return
    # Writers often get the outer size wrong, so it counts only where the log omits the inner one.
    chunk = (
        "data|SSND" if re.search(r"^ *(data|SSND) : \d+( |$)", log, re.M) else "RIF[FX]|Riff size"
    )
    sizes = re.search(rf"^ *(?:{chunk}) : (\d+) \(should be (\d+)\)", log, re.M)
    if sizes and int(sizes[1]) > int(sizes[2]) and not _is_placeholder(int(sizes[1])):
        raise ValueError(f"it is cut short: it has {sizes[2]} of the {sizes[1]} bytes it declares")
    pace = re.search(r"Bytes/sec *: (\d+) \(should be (\d+)\)", log)
    if pace and sound.subtype.startswith(("PCM", "FLOAT", "DOUBLE")):
        raise ValueError(
            f"its header is inconsistent: it gives both {pace[1]} and {pace[2]} bytes a second"
        )


def _read_wide_pcm(path: Path) -> tuple[Floats, float]:
    """Integers of more than 32 bits, which SciPy gives in the top of 64."""
    from scipy.io import wavfile

    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", "Chunk .* not understood")
        try:
            rate, samples = wavfile.read(path)
        except (ValueError, struct.error, wavfile.WavFileWarning) as error:
            raise ValueError(f"cannot read it: {error}") from None
    if samples.dtype.kind != "i" or samples.dtype.itemsize != 8:
        raise ValueError("cannot read it: its sample format is unknown")
    return np.column_stack([samples / 2.0**63]).astype(np.float32), rate


def _samples(sound: soundfile.SoundFile) -> Floats:
    """In blocks, since a damaged header can declare any length."""
    dtype = "int16" if sound.subtype == "PCM_16" else "float32"  # NumPy converts those faster
    blocks = [sound.read(_BLOCK, dtype, always_2d=True)]
    while len(blocks[-1]) == _BLOCK:
        blocks.append(sound.read(_BLOCK, dtype, always_2d=True))
    return as_floats(np.concatenate(blocks) if blocks[1:] else blocks[0], "its data", pcm=True)


def _read(path: Path) -> tuple[Floats, float]:
    try:
        # Given a name, libsndfile would take its suffix as proof of a format without a header.
        with (
            path.open("rb", buffering=0) as file,
            soundfile.SoundFile(os.dup(file.fileno())) as sound,
        ):
            _check_header(sound)
            return _samples(sound), sound.samplerate
    except soundfile.LibsndfileError as error:
        if error.code == _UNIMPLEMENTED_FORMAT:
            return _read_wide_pcm(path)
        raise ValueError(f"cannot read it: {error.error_string}") from None


def read_sound(path: Path, request: Request) -> Contents:
    samples, rate = _read(path)
    if request.columns is not None:
        samples = samples[:, pick(request.columns, samples.shape[1])]
    return Contents([checked_signal(samples, request.rate_of(rate), kind="audio")])

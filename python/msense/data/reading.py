"""Reading one recording, in any format."""

from collections.abc import Callable
from pathlib import Path

from msense.data import edf, log, numpy_files, published, sound, text_files
from msense.data.columns import Columns
from msense.data.request import Contents, Request, naming
from msense.data.signal import Signal
from msense.files import PathLike

Reader = Callable[[Path, Request], Contents]

_READERS: dict[str, Reader] = {
    **dict.fromkeys(sound.SUFFIXES, sound.read_sound),
    **dict.fromkeys(edf.SUFFIXES, edf.read_edf),
    **dict.fromkeys(numpy_files.SUFFIXES, numpy_files.read_array),
    **dict.fromkeys(text_files.SUFFIXES, log.read_log),
}


def reader_for(path: Path) -> Reader | None:
    if published.WRIST.fullmatch(path.name):
        return published.read_wrist
    if published.TRIAL.fullmatch(path.name):
        return published.read_trial
    suffix = path.suffix.lower()
    if suffix == ".gz" and Path(path.stem).suffix.lower() in text_files.SUFFIXES:
        return log.read_log
    return _READERS.get(suffix)


def read_contents(path: Path, request: Request) -> Contents:
    """At the file's own rate."""
    with naming(path):
        if path.stat().st_size == 0:
            raise ValueError("it is empty")
        # libsndfile knows many more formats, by their content.
        return (reader_for(path) or sound.read_sound)(path, request)


def read_pieces(
    path: PathLike,
    rate: float | None = None,
    *,
    source_rate: float | None = None,
    columns: Columns | None = None,
) -> list[Signal]:
    """As `read_signal`, for a recording that may have gaps: the stretches between them."""
    pieces = read_contents(Path(path), Request(rate, source_rate, columns)).pieces
    with naming(path):
        return [piece.resampled(rate or piece.rate) for piece in pieces]


def read_signal(
    path: PathLike,
    rate: float | None = None,
    *,
    source_rate: float | None = None,
    columns: Columns | None = None,
) -> Signal:
    """Reads a sound file (scaled to [-1, 1]), a sensor log, an EDF or BDF file or a NumPy file.

    Args:
        rate: resamples it. A file with no rate, and no `source_rate`, is taken to have this one.
        source_rate: the rate of a file that states none.
        columns: the channels to keep, by name or by number from 0.
    """
    contents = read_contents(Path(path), Request(rate, source_rate, columns))
    with naming(path):
        if contents.gaps:
            raise ValueError(
                f"it has a gap: {contents.gaps[0]}; split the file there, "
                f"or get its {len(contents.pieces)} pieces with msense.data.read_pieces"
            )
        return contents.pieces[0].resampled(rate or contents.pieces[0].rate)

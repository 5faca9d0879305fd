"""Reading a data set, in any layout, and bringing its recordings to one rate and one shape."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from msense.arrays import pack
from msense.data import numpy_files
from msense.data.columns import Columns, key, label_and_group
from msense.data.dataset import Dataset
from msense.data.listing import Listing, from_folder, from_index, is_index
from msense.data.log import read_log, split_log
from msense.data.reading import read_contents, reader_for
from msense.data.request import Request, naming
from msense.data.signal import Signal, kind_by_rate
from msense.data.table import Table
from msense.data.text_files import read_table
from msense.files import PathLike


@dataclass(frozen=True)
class _Example:
    signal: Signal
    label: object
    group: object
    recording: str


class _Shelf:
    """Holds samples in blocks so large that freeing them returns the memory to the system.

    Thousands of small arrays would stay with the process after they are stacked.
    """

    _BLOCK_FLOATS = 1 << 24

    def __init__(self) -> None:
        self._room = np.empty(0, np.float32)

    def keep(self, signal: Signal) -> Signal:
        size = signal.samples.size
        if size > self._BLOCK_FLOATS // 16:
            return signal
        if size > len(self._room):
            self._room = np.empty(self._BLOCK_FLOATS, np.float32)
        place, self._room = self._room[:size].reshape(signal.samples.shape), self._room[size:]
        place[...] = signal.samples
        return replace(signal, samples=place)


def _gap_note(gaps: list[str]) -> list[str]:
    first = f"Recordings were split at gaps, {len(gaps)} in all; the first is in"
    return [f"{first} {gaps[0]}."] if gaps else []


def _from_files(listing: Listing, request: Request, notes: list[str]) -> Iterator[_Example]:
    """The pieces of a file share its name, which keeps them on one side of a split."""
    notes += listing.notes
    gaps, units = [], dict[str, str]()
    for i, path in enumerate(listing.paths):
        contents = read_contents(path, request)
        notes += contents.notes
        gaps += [f"{path}, where {gap}" for gap in contents.gaps]
        for name, unit in contents.units.items():
            if unit and key(first := units.setdefault(key(name), unit)) != key(unit):
                raise ValueError(f"{path}: '{name}' is in {unit}, and in {first} in other files")
        for piece in contents.pieces:
            yield _Example(
                piece, listing.labels[i], listing.groups and listing.groups[i], str(path)
            )
    notes += _gap_note(gaps)


def _from_long_table(
    path: Path, table: Table, request: Request, notes: list[str]
) -> Iterator[_Example]:
    with naming(path):
        if not table.named:
            raise ValueError("it has no header that names a column label, and path for an index")
        keys = [
            i for i in label_and_group(table.names, request.label, request.group) if i is not None
        ]
        contents, rows = split_log(table, request, keys)
        labels, *groups = (np.array(texts)[codes[rows]] for codes, texts in map(table.labels, keys))
    notes += contents.notes
    notes += _gap_note([f"{path}, where {gap}" for gap in contents.gaps if gap.startswith("time")])
    for i, (piece, line) in enumerate(zip(contents.pieces, table.lines[rows], strict=True)):
        yield _Example(piece, labels[i], groups[0][i] if groups else None, f"{path}:{line}")


def _lined_up(signal: Signal, first: Signal, first_name: str) -> Signal:
    """With its channels in the order of `first`."""
    if signal.kind and first.kind and signal.kind != first.kind:
        raise ValueError(f"it is {signal.kind}, and {first_name} is {first.kind}")
    if signal.names and first.names and signal.names != first.names:
        own, wanted = ([key(name) for name in names] for names in (signal.names, first.names))
        if sorted(own) != sorted(wanted):
            odd = [n for n in signal.names + first.names if (key(n) in own) != (key(n) in wanted)]
            raise ValueError(
                f"its channels are not those of {first_name}: only one of them has "
                f"{', '.join(odd)}; choose the shared ones with columns="
            )
        if own != wanted:
            return replace(signal, samples=signal.samples[:, [own.index(name) for name in wanted]])
    if signal.channels != first.channels:
        raise ValueError(
            f"it has {signal.channels} channels, and {first_name} has {first.channels}"
        )
    return signal


def _assemble(source: Iterable[_Example], request: Request, notes: list[str]) -> Dataset:
    examples, rates, shelf = list[_Example](), set[float](), _Shelf()
    for example in source:  # one at a time, so that only the smaller form of each is kept
        signal = example.signal
        rates.add(signal.rate)
        if not (kind := request.kind or signal.kind) and kind_by_rate(signal.rate) == "audio":
            # A guess is no ground for mixing channels, so it holds only for a single one.
            kind = "audio" if signal.channels == 1 else None
            notes += [_guess_note("audio", signal.rate)] if kind else []
        signal = replace(signal, kind=kind)
        if kind == "audio" and signal.channels > 1:
            signal = signal.mixed_down()
            notes.append("Recordings with several channels were mixed down to mono.")
        with naming(example.recording):
            signal = shelf.keep(signal.resampled(request.rate or signal.rate))
        examples.append(replace(example, signal=signal))

    rate = request.rate or min(rates)
    if len(rates) > 1:
        notes.append(
            f"The recordings have rates from {min(rates):g} to {max(rates):g} Hz; "
            f"all were brought to {rate:g} Hz."
        )
    first = max(examples, key=lambda e: (e.signal.names is not None, e.signal.kind is not None))
    clips = []
    for example in examples:
        with naming(example.recording):
            signal = _lined_up(example.signal, first.signal, first.recording)
            clips.append(signal.resampled(rate).samples)
    if (kind := first.signal.kind) is None and kind_by_rate(max(rates)) == "motion":
        kind = "motion"
        notes.append(_guess_note(kind, max(rates)))
    return Dataset(
        pack(clips),
        np.array([example.label for example in examples]),
        None if first.group is None else np.array([example.group for example in examples]),
        rate,
        np.array([example.recording for example in examples]),
        list(dict.fromkeys(notes)),
        kind,
        first.signal.names,
    )


def _guess_note(kind: str, rate: float) -> str:
    return f"The data was taken to be {kind} from its rate of {rate:g} Hz; kind= overrides that."


def _load(path: Path, request: Request) -> Dataset:
    notes: list[str] = []
    if path.is_dir():
        if indexes := sorted(file for file in path.iterdir() if file.name.lower() == "index.csv"):
            return _load(indexes[0], request)
        with naming(path):
            if request.label or request.group:
                raise ValueError("label and group name columns, and this folder has no index.csv")
            listing = from_folder(path)
        return _assemble(_from_files(listing, request, notes), request, notes)

    if path.suffix.lower() in numpy_files.SUFFIXES:
        with naming(path):
            data = numpy_files.read_examples(path, request)
        if (rate := data.rate) is None:
            return data
        examples = (
            _Example(
                Signal(data.X[i], rate, data.names, data.kind),
                data.y[i],
                None if data.groups is None else data.groups[i],
                f"{path}[{i}]",
            )
            for i in range(len(data))
        )
        return _assemble(examples, request, notes)

    with naming(path):
        if reader_for(path) not in (read_log, None) and path.stat():
            raise ValueError(
                "it is one recording; a data set is an index, a folder or a long table"
            )
        table = read_table(path, [request.label, request.group])
        index = from_index(table, path.parent, request) if is_index(table) else None
    if index is None:
        return _assemble(_from_long_table(path, table, request, notes), request, notes)
    return _assemble(_from_files(index, request, notes), request, notes)


def load_dataset(
    path: PathLike,
    rate: float | None = None,
    *,
    source_rate: float | None = None,
    kind: str | None = None,
    columns: Columns | None = None,
    label: str | None = None,
    group: str | None = None,
    window: float | None = None,
    hop: float | None = None,
) -> Dataset:
    """Reads an index, a folder per class, one long table, or an .npz file with X and y.

    Args:
        rate: resamples every recording; by default, mixed rates go to the lowest.
        source_rate, columns: as for `read_signal`.
        kind: "audio", "motion" or "eeg", where the files do not say or say otherwise.
        label, group: the names of those columns, where they are not the usual ones.
        window, hop: in seconds; cuts the recordings as `Dataset.windowed` does.
    """
    if hop is not None and window is None:
        raise ValueError("hop needs a window")
    data = _load(Path(path), Request(rate, source_rate, columns, kind, label, group))
    return data if window is None else data.windowed(window, hop)

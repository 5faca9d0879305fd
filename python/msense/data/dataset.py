"""Many labelled recordings."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msense.arrays import pack
from msense.data.signal import SUFFIXES, read_signal
from msense.files import PathLike


@dataclass(eq=False)
class Dataset:
    """Examples `X` with labels `y`.

    Attributes:
        groups: who or what each example comes from; evaluation keeps a group on one side.
        rate: samples a second, or None where `X` holds rows of features.
        recordings: the file that each example comes from.
        notes: what a report on this data should say about it.
    """

    X: NDArray[Any]
    y: NDArray[Any]
    groups: NDArray[Any] | None = None
    rate: float | None = None
    recordings: NDArray[Any] | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if isinstance(self.X, list | tuple):
            self.X = pack([np.asarray(example) for example in self.X])
        self.X = np.asarray(self.X)
        for name in ("y", "groups", "recordings"):
            if (values := getattr(self, name)) is not None:
                setattr(self, name, values := np.asarray(values))
                if values.shape != (len(self.X),):
                    raise ValueError(
                        f"{name} has the shape {values.shape} for {len(self.X)} examples"
                    )

    def __len__(self) -> int:
        return len(self.X)

    def name_of(self, index: int) -> str:
        return f"example {index}" if self.recordings is None else str(self.recordings[index])


def _read_index(path: Path) -> pd.DataFrame:
    index = pd.read_csv(path, dtype=str, keep_default_na=False)
    if missing := {"path", "label"} - set(index.columns):
        raise ValueError(f"{path}: it has no column {' or '.join(sorted(missing))}")
    index["path"] = [str(path.parent / name) for name in index["path"]]
    return index


def _list_classes(folder: Path) -> pd.DataFrame:
    files = sorted(path for path in folder.glob("*/**/*") if path.suffix.lower() in SUFFIXES)
    labels = [path.relative_to(folder).parts[0] for path in files]
    return pd.DataFrame({"path": map(str, files), "label": labels})


def load_dataset(path: PathLike, rate: float | None = None) -> Dataset:
    """Reads an index with the columns path, label and perhaps group, or a folder per class."""
    source = Path(path)
    index = _list_classes(source) if source.is_dir() else _read_index(source)
    if len(index) == 0:
        raise ValueError(f"{path}: it has no recordings")
    signals = [read_signal(file, rate).mixed_down() for file in index["path"]]
    rate = min(signal.rate for signal in signals)
    return Dataset(
        pack([signal.resampled(rate).samples for signal in signals]),
        index["label"].to_numpy(str),
        index["group"].to_numpy(str) if "group" in index else None,
        rate,
        index["path"].to_numpy(str),
    )

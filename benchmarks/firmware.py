"""The accuracy of exported firmware, run on the emulated boards from raw samples to label.

    python -m benchmarks.firmware DATA_FOLDER

Each fold's model is trained and compressed without its test groups, exported, linked within the
board's limits, and given the test windows one after another.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from benchmarks.accuracy import STUDIES
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline

import msense
from msense.data import Dataset
from msense.targets import Sizes, find, firmware

ALLOWANCE = 3  # points below a floor


@dataclass(frozen=True)
class Product:
    read: Callable[[Path], Dataset]
    steps: Callable[[], list[Any]]
    target: str
    floor: float

    def run_fold(self, data: Dataset, test: Any, emulated: int | None) -> tuple[Any, Sizes]:
        """The test windows' labels. The board gives `emulated` of them, and this CPU the rest."""
        train = np.setdiff1d(np.arange(len(data)), test)
        fitted = make_pipeline(*self.steps()).fit(data.X[train], data.y[train])
        model = msense.compress.quantize(msense.convert(fitted), data.X[train])
        labels = model.predict(data.X[test]).astype(str)

        chosen = np.unique(np.linspace(0, len(test) - 1, emulated or len(test)).astype(int))
        samples = np.stack(data.X[test[chosen]]).astype(np.float32)
        raw = np.int16(samples * 32768) if model.audio else samples
        with tempfile.TemporaryDirectory() as folder:
            model.windowed(samples.shape[1] / data.rate).export(folder, self.target)
            program = Path(folder) / "firmware.elf"
            run = firmware.run(find(self.target), program, raw.tobytes(), deadline=3600)
        given = run.output.decode().splitlines()[1:]
        assert given == list(labels[chosen]), "the board and this CPU disagree"
        return labels, run.sizes

    def accuracy(self, folder: Path, emulated: int | None = None) -> tuple[float, Sizes]:
        """In percent, with the largest of the folds' sizes."""
        data = self.read(folder)
        correct, sizes = 0, []
        for _, test in GroupKFold(5).split(data.y, groups=data.groups):
            labels, fold_sizes = self.run_fold(data, test, emulated)
            correct += np.sum(labels == data.y[test].astype(str))
            sizes.append(fold_sizes)
        largest = Sizes(max(s.flash for s in sizes), max(s.ram for s in sizes))
        return 100 * correct / len(data), largest


def _wrist(folder: Path) -> Dataset:
    return msense.load_dataset(folder / "adl_wrist").windowed(4, 2)


def _speakers(folder: Path) -> Dataset:
    """Rounded to the 16 bits of a microphone."""
    data = msense.load_dataset(folder / "speech_commands" / "speakers.csv", rate=8000)
    return replace(data, X=np.round(data.X * 32768).clip(-32768, 32767) / 32768)


PRODUCTS = {
    "activity": Product(
        _wrist,
        lambda: [msense.Motion(32), msense.DNNClassifier((96, 64), random_state=0)],
        "cortex-m0:ram=16K:flash=64K",
        STUDIES["wrist"].floor("dnn"),
    ),
    "speakers": Product(
        _speakers,
        lambda: [msense.PLP(8000), msense.Summary(), msense.DNNClassifier(random_state=0)],
        "cortex-m4:ram=32K",
        STUDIES["speakers-plp"].floor("dnn"),
    ),
}


def main(folder: str) -> None:
    for name, product in PRODUCTS.items():
        accuracy, sizes = product.accuracy(Path(folder))
        print(
            f"{name} on {product.target}: {accuracy:.1f} (floor {product.floor}), "
            f"{sizes.flash:,} bytes of flash, {sizes.ram:,} of RAM",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)

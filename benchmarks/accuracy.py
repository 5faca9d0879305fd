"""Accuracy of the default classifiers on public data, beside the floors that they must hold.

    python benchmarks/accuracy.py DATA_FOLDER [STUDY ...]

Each figure is a mean over five seeds of five-fold cross-validation with the groups kept apart. A
floor is what Kaldi or librosa features with untuned scikit-learn classifiers reach that way.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import msense
from msense.study import recipes

SEEDS = range(5)
ALLOWANCE = 2  # points below a floor; seeds move the small sets by about that much


@dataclass(frozen=True)
class Study:
    load: Callable[[Path], msense.Dataset]
    floors: dict[str, float]

    def accuracies(self, folder: Path) -> dict[str, float]:
        """In percent, by model."""
        data = self.load(folder)
        tables = [
            msense.compare(
                recipes.pipelines(list(self.floors), data.rate, seed),
                data,
                sample=1,
                show_progress=False,
            ).table
            for seed in SEEDS
        ]
        return (100 * pd.concat(tables).groupby("model")["accuracy"].mean()).to_dict()


def _speech(index: str, *floors: float) -> Study:
    return Study(
        lambda folder: msense.load_dataset(folder / index, rate=8000),
        dict(zip(("dnn", "gmm", "svm", "tree", "forest"), floors, strict=True)),
    )


STUDIES = {
    "emodb": _speech("emodb/index.csv", 79.4, 85.5, 82.3, 61.1, 77.6),
    "speakers": _speech("speech_commands/speakers.csv", 92.1, 97.1, 93.3, 56.2, 88.8),
    "fsdd": _speech("fsdd/speakers.csv", 91.4, 90.3, 92.7, 77.4, 90.3),
}


def main(folder: str, *names: str) -> None:
    for name in names or STUDIES:
        study = STUDIES[name]
        accuracies = study.accuracies(Path(folder))
        cells = [
            f"{model} {accuracies[model]:.1f} ({floor})"
            + (" BELOW" if accuracies[model] < floor - ALLOWANCE else "")
            for model, floor in study.floors.items()
        ]
        print(f"{name}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)

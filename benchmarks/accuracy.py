"""Accuracy of the default classifiers on public data, beside the floors that they must hold.

    python -m benchmarks.accuracy DATA_FOLDER [STUDY ...]

Each figure is a mean over five seeds of five-fold cross-validation with the groups kept apart. A
floor is what Kaldi or librosa features with untuned scikit-learn classifiers reach that way.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import msense
from msense.study import recipes

SEEDS = 5
ALLOWANCE = 2  # points below a floor; seeds move the small sets by about that much


@dataclass(frozen=True)
class Study:
    path: str
    recipe: str | None  # None for the default
    floors: tuple[float | None, ...]  # in the order of recipes.CLASSIFIERS

    def floor(self, model: str) -> float | None:
        return dict(zip(recipes.CLASSIFIERS, self.floors, strict=True))[model]

    def accuracies(self, folder: Path, seeds: int = SEEDS) -> dict[str, tuple[float, float]]:
        """In percent, with their floors, by model."""
        floors = {name: floor for name in recipes.CLASSIFIERS if (floor := self.floor(name))}
        data = msense.load_dataset(folder / self.path)
        data = data.resampled(recipes.rate_for(data, self.recipe))
        tables = []
        for seed in range(seeds):
            cut, models = recipes.apply(data, list(floors), self.recipe, seed)
            tables.append(msense.compare(models, cut, sample=1, show_progress=False).table)
        means = 100 * pd.concat(tables).groupby("model")["accuracy"].mean()
        return {name: (means[name], floor) for name, floor in floors.items()}


_SPEECH = {
    "emodb": ("emodb/index.csv", (79.4, 85.5, 82.3, 61.1, 77.6)),
    "speakers": ("speech_commands/speakers.csv", (92.1, 97.1, 93.3, 56.2, 88.8)),
    "fsdd": ("fsdd/speakers.csv", (91.4, 90.3, 92.7, 77.4, 90.3)),
}
STUDIES = {
    **{f"{name}-plp": Study(path, "plp", floors) for name, (path, floors) in _SPEECH.items()},
    **{name: Study(path, None, floors) for name, (path, floors) in _SPEECH.items()},
    "esc10": Study("esc10/index.csv", None, (None, None, 85.0, None, 82.5)),
    "wrist-basic": Study("adl_wrist", "basic", (50.4, None, 50.4, 42.9, 50.9)),
    "wrist": Study("adl_wrist", None, (59.8, None, 60.3, None, 58.1)),
    "sports": Study("daily_sports.npz", None, (81.2, None, 82.8, None, 81.4)),
    "eeg": Study("eeg_alcohol", None, (54.0, None, 55.5, None, 60.5)),
}


def main(folder: str, *names: str) -> None:
    for name in names or STUDIES:
        cells = [
            f"{model} {accuracy:.1f} ({floor})" + " BELOW" * (bool(accuracy < floor - ALLOWANCE))
            for model, (accuracy, floor) in STUDIES[name].accuracies(Path(folder)).items()
        ]
        print(f"{name}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)

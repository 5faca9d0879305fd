"""Accuracy of the model `best` on public data, beside the goals for it.

    python -m benchmarks.goals DATA_FOLDER [SEEDS [STUDY ...]]

Each figure is from five-fold cross-validation with the groups kept apart, as `msense compare` does.
"""

import sys
import time
from pathlib import Path

import numpy as np

import msense
from msense.study import recipes

# Each study's data, and its goal in percent.
GOALS = {
    "eeg": ("eeg_alcohol", 72),
    "emodb": ("emodb/index.csv", 88),
    "fsdd": ("fsdd/speakers.csv", 96),
    "speakers": ("speech_commands/speakers.csv", 98.5),
    "esc10": ("esc10/index.csv", 88),
    "wrist": ("adl_wrist", 67),
    "sports": ("daily_sports.npz", 88),
    "keywords": ("speech_commands/keywords.csv", 88),
}


def result(name: str, folder: Path, seed: int = 0):
    """The row of `best` in a comparison."""
    data = msense.load_dataset(folder / GOALS[name][0])
    data, models = recipes.apply(data.resampled(recipes.rate_for(data)), ["best"], seed=seed)
    return msense.compare(models, data, sample=5, show_progress=False).table.iloc[0]


def main(folder: str, seeds: str = "1", *names: str) -> None:
    for name in names or GOALS:
        start = time.process_time()
        rows = [result(name, Path(folder), seed) for seed in range(int(seeds))]
        each = np.array([100 * row.accuracy for row in rows])
        print(
            f"{name}: {each.mean():.1f} ({GOALS[name][1]}), by seed {each.round(1)},",
            f"{rows[0].model_bytes:,} bytes, {(time.process_time() - start) / len(rows):.0f} CPU s",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)

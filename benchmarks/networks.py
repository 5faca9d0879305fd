"""Accuracy of networks that msense trains, over five folds with the people kept apart.

python benchmarks/networks.py DATA_FOLDER [STUDY ...]
"""

import sys
from pathlib import Path

from sklearn.pipeline import make_pipeline

import msense
from msense import presets

# Each study's data, model and floor in percent.
STUDIES = {
    "keywords": (
        "speech_commands/keywords.csv",
        make_pipeline(
            msense.MFCC(frame_ms=30, hop_ms=20, low_hz=20, high_hz=4000, coefficients=10),
            msense.NetworkClassifier(presets.ds_cnn(), augment={"shift": 0.1}),
        ),
        85,
    ),
    "sports": ("daily_sports.npz", msense.NetworkClassifier(presets.sdnn(), epochs=20), 82.8),
}


def accuracy(name: str, folder: Path) -> float:
    path, model, _ = STUDIES[name]
    data = msense.load_dataset(folder / path)
    table = msense.compare({name: model}, data, sample=1, show_progress=False).table
    return 100 * table["accuracy"].item()


def main(folder: str, *names: str) -> None:
    for name in names or STUDIES:
        print(f"{name}: {accuracy(name, Path(folder)):.1f} ({STUDIES[name][2]})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)

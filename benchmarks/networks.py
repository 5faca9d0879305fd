"""Accuracy of networks that msense trains, over five folds with the people kept apart.

python benchmarks/networks.py DATA_FOLDER [STUDY ...]
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

import msense
from msense import presets


def keywords(X, y, groups):
    network = make_pipeline(
        msense.MFCC(frame_ms=30, hop_ms=20, low_hz=20, high_hz=4000, coefficients=10),
        msense.NetworkClassifier(presets.ds_cnn(), augment={"shift": 0.1}, epochs=15),
    )
    return msense.Augmented(network, copies=4, snr_db=(10, 40), gain_db=10).fit(X, y)


def sports(X, y, groups):
    """The training people decide how far to turn the sensors."""
    choices = [{"shift": 0.5, "gain_db": 2, "rotation": degrees} for degrees in (0, 20, 45)]
    network = msense.NetworkClassifier(presets.sdnn(), epochs=20)
    return GridSearchCV(network, {"augment": choices}, cv=GroupKFold(2)).fit(X, y, groups=groups)


# Each study's data, training and floor in percent.
STUDIES = {
    "keywords": ("speech_commands/keywords.csv", keywords, 85),
    "sports": ("daily_sports.npz", sports, 82.8),
}


def accuracy(name: str, folder: Path) -> float:
    path, fit, _ = STUDIES[name]
    data = msense.load_dataset(folder / path)
    right = 0
    for train, test in GroupKFold(5).split(data.X, data.y, data.groups):
        model = fit([data.X[i] for i in train], data.y[train], data.groups[train])
        right += np.sum(model.predict([data.X[i] for i in test]) == data.y[test])
    return 100 * right / len(data.y)


def main(folder: str, *names: str) -> None:
    for name in names or STUDIES:
        print(f"{name}: {accuracy(name, Path(folder)):.1f} ({STUDIES[name][2]})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)

"""Accuracy of networks that msense trains, over five folds with the people kept apart.

python benchmarks/networks.py DATA_FOLDER [STUDY ...]
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

import msense
from msense import presets
from msense.study.best import Setting, word_network


def keywords(X, y, groups):
    return word_network(Setting(rate=16000, channels=1, seconds=1, seed=0)).fit(X, y)


def sports(X, y, groups):
    """The training people decide how far to turn the sensors."""
    network = make_pipeline(
        msense.SliceSpectra(25, length=24), msense.NetworkClassifier(presets.sdnn(12), epochs=5)
    )
    augmented = msense.Augmented(network, copies=8, shift=0.5, gain_db=3, stretch=0.1)
    return GridSearchCV(augmented, {"skew": [20, 45]}, cv=GroupKFold(2)).fit(X, y, groups=groups)


# Each study's data, training and floor in percent.
STUDIES = {
    "keywords": ("speech_commands/keywords.csv", keywords, 85),
    "sports": ("daily_sports.npz", sports, 82.8),
}


def accuracy(name: str, folder: Path) -> float:
    path, fit, _ = STUDIES[name]
    data = msense.load_dataset(folder / path)

    def right(fold) -> int:
        train, test = fold
        model = fit([data.X[i] for i in train], data.y[train], data.groups[train])
        return np.sum(model.predict([data.X[i] for i in test]) == data.y[test])

    with ThreadPoolExecutor(2) as pool:
        return (
            100
            * sum(pool.map(right, GroupKFold(5).split(data.X, data.y, data.groups)))
            / len(data.y)
        )


def main(folder: str, *names: str) -> None:
    for name in names or STUDIES:
        print(f"{name}: {accuracy(name, Path(folder)):.1f} ({STUDIES[name][2]})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)

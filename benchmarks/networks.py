"""Accuracy of networks that msense trains, over five folds with the people kept apart.

python -m benchmarks.networks DATA_FOLDER [STUDY ...]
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


def sports_network(skew=45):
    network = make_pipeline(
        msense.SliceSpectra(25, length=24), msense.NetworkClassifier(presets.sdnn(12), epochs=5)
    )
    return msense.Augmented(network, copies=8, shift=0.5, gain_db=3, stretch=0.1, skew=skew)


def sports(X, y, groups):
    """The training people decide how far to turn the sensors."""
    search = GridSearchCV(sports_network(), {"skew": [20, 45]}, cv=GroupKFold(2))
    return search.fit(X, y, groups=groups)


# Each study's data, training and floor in percent.
STUDIES = {
    "keywords": ("speech_commands/keywords.csv", keywords, 85),
    "sports": ("daily_sports.npz", sports, 82.8),
}


def accuracy(path: Path, fit, folds: int = 5) -> float:
    """Over the first of five folds."""
    data = msense.load_dataset(path)

    def right(fold):
        train, test = fold
        model = fit([data.X[i] for i in train], data.y[train], data.groups[train])
        return model.predict([data.X[i] for i in test]) == data.y[test]

    splits = list(GroupKFold(5).split(data.X, data.y, data.groups))[:folds]
    with ThreadPoolExecutor(2) as pool:
        return 100 * np.concatenate(list(pool.map(right, splits))).mean()


def main(folder: str, *names: str) -> None:
    for name in names or STUDIES:
        path, fit, floor = STUDIES[name]
        print(f"{name}: {accuracy(Path(folder) / path, fit):.1f} ({floor})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)

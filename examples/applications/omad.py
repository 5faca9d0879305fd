"""Trains OMAD on all but two people of Begleiter's EEG trials, and streams those two through it.

    python omad.py eeg_alcohol

This is a research tool, not a diagnostic one.
"""

import sys

import numpy as np

import msense
from msense.applications import OMADClassifier


def main(folder):
    data = msense.load_dataset(folder)
    people = np.unique(data.groups)[[0, -1]]
    known = ~np.isin(data.groups, people)
    model = OMADClassifier(data.rate, "forest").fit(data.X[known], data.y[known]).model_
    model.save("omad.msense")

    for person in people:
        stream = model.stream(window=1)
        labels = [d.label for trial in data.X[data.groups == person] for d in stream.push(trial)]
        print(person, *labels)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)

"""Open-world sensing on the daily and sports activities, with people kept apart.

    python -m benchmarks.open_world DATA_FOLDER [--people WHO] [STUDY ...]

The first five people are for training, and no default was chosen on the others. `--people training`
holds out each of the five in turn, and `all` each of the eight. `test`, the default, trains on the
five and tests on the other three.
"""

import argparse
import time
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import msense
from msense.open_world import open_world_metric

TRAINING_PEOPLE = 5
HEARD = 20  # of a wearer's 30 clips of an activity; the later ones are for testing
ORDERS = 10

LEARNERS = {
    "EVM": {},
    "naive retraining": {"method": "threshold"},
    "fixed representation": {"method": "threshold", "exemplars": 20},
}
SMALL = {"dimensions": 128, "memory": 72 * 1024, "queue": 48, "max_classes": 24}
REJECTORS = {
    "EVM": {},
    "EVM in 72 KB": SMALL,
    "EVM, cosine": {"metric": "cosine"},
    "EVM, Euclidean": {"metric": "euclidean"},
    "EVM, only standardised": {"scaling": "standardize"},
    "OpenMax": {"method": "openmax"},
    "threshold": {"method": "threshold"},
}


@dataclass
class Split:
    X: np.ndarray
    y: np.ndarray
    people: np.ndarray
    clip: np.ndarray  # the place of each in its recording
    training: np.ndarray
    testing: np.ndarray

    def fit(self, known: np.ndarray, **settings) -> msense.OpenWorldClassifier:
        rows = self.training & np.isin(self.y, known)
        classifier = msense.OpenWorldClassifier(**settings)
        return classifier.fit(self.X[rows], self.y[rows], self.people[rows])

    def wearers(self) -> list[np.ndarray]:
        return [self.people == person for person in np.unique(self.people[self.testing])]


def splits(folder: Path, who: str) -> list[Split]:
    data = np.load(folder / "daily_sports.npz")
    y, people = data["y"].astype(int), data["groups"]
    X = msense.Motion(float(data["rate"])).transform(data["X"])
    clip = pd.Series(y).groupby([people, y]).cumcount().to_numpy()
    early = np.isin(people, np.unique(people)[:TRAINING_PEOPLE])
    if who == "test":
        return [Split(X, y, people, clip, early, ~early)]
    used = early | (who == "all")
    held = (people == person for person in np.unique(people[used]))
    return [Split(X, y, people, clip, used & ~one, one) for one in held]


def class_orders(shuffle_known: bool = False, count: int = ORDERS) -> Iterator[np.ndarray]:
    """Nine known classes and nine to come, of the 19. The first order is that of the data set."""
    for seed in range(count):
        order = np.arange(1, 20)
        if seed > 0 or shuffle_known:
            np.random.default_rng(seed).shuffle(order[0 if shuffle_known else 9 :])
        yield order[:18]


def rejection(split: Split, known: np.ndarray, **settings) -> dict[str, float]:
    classifier = split.fit(known, **settings)
    X, y = split.X[split.testing], split.y[split.testing]
    answers, is_known = classifier.predict(X), np.isin(y, known)
    return {
        "AUROC": roc_auc_score(~is_known, classifier.unknown_score(X)),
        "false rejection": 100 * np.mean(answers[is_known] == classifier.unknown_),
        "unknown rejected": 100 * np.mean(answers[~is_known] == classifier.unknown_),
        "known right": 100 * np.mean(answers[is_known] == y[is_known]),
    }


def count_discovered(
    y: np.ndarray, answers: np.ndarray, coming: np.ndarray, new: np.ndarray
) -> int:
    """The activities for which a new class has 70% purity and 50% recall."""

    def finds(label, activity) -> bool:
        called, is_one = answers == label, y == activity
        return np.sum(called & is_one) >= max(0.7 * called.sum(), 0.5 * is_one.sum())

    return sum(any(finds(label, activity) for label in new) for activity in coming)


def each_increment(
    start: msense.OpenWorldClassifier,
    split: Split,
    order: np.ndarray,
    heard: np.ndarray,
    tested: np.ndarray,
    told: str = "nothing",
) -> Iterator[dict[str, float]]:
    """Three classes come at a time, shuffled among a third of the known classes' clips. The learner
    is `told` their "labels", their "wearers", that they are "mixed", or "nothing". After each
    increment it is tested on the classes so far."""
    labelled = told == "labels"
    classifier = deepcopy(start)
    known, coming = order[:9], order[9:]
    old = tested & np.isin(split.y, known)
    before = classifier.score(split.X[old], split.y[old])
    seconds = []
    for step, arrivals in enumerate(np.split(coming, 3)):
        familiar = np.isin(split.y, known) & (split.clip % 3 == step) & ~split.training
        rows = np.flatnonzero(heard & (np.isin(split.y, arrivals) | (familiar & (not labelled))))
        np.random.default_rng(step).shuffle(rows)
        groups = {"wearers": split.people[rows], "mixed": "mixed"}.get(told)
        began = time.process_time()
        classifier.partial_fit(split.X[rows], split.y[rows] if labelled else None, groups=groups)
        seconds.append(time.process_time() - began)

        arrived = coming[: 3 * step + 3]
        so_far = old | (tested & np.isin(split.y, arrived))
        y, answers = split.y[so_far], classifier.predict(split.X[so_far])
        new = classifier.classes_[9:]
        discovered = count_discovered(y, answers, arrived, new)
        yield {
            "discovered": discovered,
            "spurious": len(new) - discovered,
            "old classes lose": 100 * (before - np.mean((answers == y)[old[so_far]])),
            "OWM": open_world_metric(y, answers, known),
            "update, ms": 1000 * np.mean(seconds),
        } | ({"accuracy": 100 * np.mean(answers == y)} if labelled else {})


def increments(*arguments) -> dict[str, float]:
    """The last of `each_increment`."""
    return list(each_increment(*arguments))[-1]


def study_rejection(split: Split) -> Iterator[dict]:
    for name, settings in REJECTORS.items():
        yield {"case": name} | rejection(split, np.arange(1, 10), **settings)
    for order in class_orders(shuffle_known=True):
        yield {"case": "EVM, any nine known"} | rejection(split, order[:9])


def study_wearer(split: Split) -> Iterator[dict]:
    """Each new person wears a device of their own, and it is tested on their later clips."""

    def wear(name: str, start: msense.OpenWorldClassifier, order: np.ndarray) -> Iterator[dict]:
        for wearer in split.wearers():
            heard = wearer & (split.clip < HEARD)
            yield {"case": name} | increments(start, split, order, heard, wearer & ~heard)

    for name, settings in (LEARNERS | {"EVM in 72 KB": SMALL}).items():
        start = split.fit(np.arange(1, 10), **settings)
        for order in class_orders():
            yield from wear(name, start, order)
    for order in class_orders(shuffle_known=True):
        yield from wear("EVM, any nine known", split.fit(order[:9]), order)


def hints_for(learner: str) -> tuple[str, ...]:
    """Only the EVM takes notice of whose the rows are."""
    return ("wearers", "mixed", "nothing") if learner == "EVM" else ("nothing",)


def study_shared(split: Split) -> Iterator[dict]:
    """The new people share one learner, and it is tested on their later clips."""
    heard = split.testing & (split.clip < HEARD)
    for name, settings in LEARNERS.items():
        start = split.fit(np.arange(1, 10), **settings)
        for order in class_orders():
            for told in hints_for(name):
                yield {"case": f"{name}, told {told}"} | increments(
                    start, split, order, heard, split.testing & ~heard, told
                )


def study_others(split: Split) -> Iterator[dict]:
    """The new classes come from the training people, and are tested on other people."""
    for name, settings in LEARNERS.items():
        start = split.fit(np.arange(1, 10), **settings)
        for order in class_orders(count=5):
            for told in ("labels", *hints_for(name)):
                yield {"case": f"{name}, told {told}"} | increments(
                    start, split, order, split.training, split.testing, told
                )


STUDIES = {
    "rejection": study_rejection,
    "wearer": study_wearer,
    "shared": study_shared,
    "others": study_others,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"from {', '.join(STUDIES)}")
    parser.add_argument("--people", choices=("test", "training", "all"), default="test")
    options = parser.parse_intermixed_args()
    chosen = splits(options.folder, options.people)
    for name in options.studies or STUDIES:
        runs = pd.DataFrame([row for split in chosen for row in STUDIES[name](split)])
        table = runs.groupby("case", sort=False).agg(
            lambda v: f"{v.mean():.3g} ({v.min():.3g} to {v.max():.3g})" if v.notna().all() else ""
        )
        print(f"\n{name}: mean (least to most)\n{table.to_string()}", flush=True)


if __name__ == "__main__":
    main()

"""Bukhari, Hosseinimotlagh and Kim, "An Open-World Time-Series Sensing Framework for Embedded Edge
Devices" (OpenSense).

python -m benchmarks.papers.opensense DATA_FOLDER OUTPUT_FOLDER
"""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks import open_world
from benchmarks.open_world import HEARD, LEARNERS, Split, class_orders
from benchmarks.papers.study import Study, lines, main
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, StratifiedShuffleSplit

import msense
from msense import presets
from msense.layers import GRU, BatchNorm, Conv2D, Dropout, GlobalAveragePool, Layer, Reshape
from msense.open_world import Learner, compare_periods, hidden_layer
from msense.planning import read_device
from msense.targets import find, firmware, toolchain

CHANNELS, SENSORS = 12, 4  # an accelerometer and a gyroscope, on the torso and on an arm


def deepsense(filters: int = 64, units: int = 120) -> list[Layer]:
    """After Yao and others (2017): three convolutions for each sensor, three over all, two GRUs."""

    def convolution(groups: int) -> list[Layer]:
        conv = Conv2D(filters * groups, (1, 3), "linear", padding="valid", groups=groups)
        return [conv, BatchNorm(), Dropout(0.2)]

    return [
        Reshape((None, -1, CHANNELS)),
        *convolution(SENSORS) * 3,
        *convolution(1) * 3,
        *[GRU(units, all_steps=True), Dropout(0.2)] * 2,
        GlobalAveragePool(),
    ]


NETWORKS = {"sDNN": presets.sdnn(CHANNELS), "DeepSense-style": deepsense()}


@cache
def _sports(folder: Path) -> tuple[Split, np.ndarray]:
    """The five training people and the three others with `Motion`'s features, and the spectra."""
    (split,) = open_world.splits(folder, "test")
    data = msense.load_dataset(folder / "daily_sports.npz")
    return split, np.stack(msense.SliceSpectra(data.rate, length=24).fit_transform(data.X))


def best_class(classifier: msense.OpenWorldClassifier, X: np.ndarray) -> np.ndarray:
    """With labels for all that comes, nothing is to be called unknown."""
    return classifier.classes_[classifier.model_.run(X)[:, :-1].argmax(axis=1)]


def network_runs(study: Study) -> Iterator[dict]:
    split, X = _sports(study.data)
    y, people = split.y, split.people
    if study.quick:
        X, y, people = X[::30], y[::30], people[::30]
    lengths = [1] if study.quick else [1, 4, 16]
    apart = GroupKFold(2 if study.quick else 4).split(X, y, people)
    at_random = next(StratifiedShuffleSplit(test_size=0.25, random_state=0).split(X, y))
    trials = [("people apart", epochs, fold) for fold in apart for epochs in lengths]
    for how, epochs, (train, test) in [*trials, ("at random", lengths[-1], at_random)]:
        for name, layers in NETWORKS.items():
            began = time.process_time()
            network = msense.NetworkClassifier(layers, epochs=epochs).fit(X[train], y[train])
            seconds = time.process_time() - began
            rows = hidden_layer(network.model_).run(X)
            evm = msense.OpenWorldClassifier().fit(rows[train], y[train], people[train])
            answers = {name: network.predict(X), f"{name} + EVM": best_class(evm, rows)}
            for model, said in answers.items():
                yield {
                    "split": how,
                    "epochs": epochs,
                    "model": model,
                    "accuracy": 100 * np.mean(said[test] == y[test]),
                    "macro F1": 100 * f1_score(y[test], said[test], average="macro"),
                    "on training data": 100 * np.mean(said[train] == y[train]),
                } | (
                    {"s an epoch": seconds / epochs, "bytes": network.model_.nbytes}
                    if model == name
                    else {}
                )


def networks(study: Study) -> None:
    means = (
        pd.DataFrame(network_runs(study)).groupby(["split", "epochs", "model"], sort=False).mean()
    )
    study.table("networks", means)
    apart = means.loc["people apart"]
    with study.plot("networks", 2) as panels:
        titles = {"accuracy": "new people", "on training data": "training data"}
        for axes, (column, title) in zip(panels, titles.items(), strict=True):
            lines(axes, apart[column].unstack(sort=False), "accuracy, % (measured)")
            axes.set(title=title, ylim=(0, 102), xticks=apart.index.unique("epochs"))


def starts(
    study: Study, known: np.ndarray
) -> Iterator[tuple[dict, Split, msense.OpenWorldClassifier]]:
    """Each learner on each kind of features, taught the known classes.

    The sDNN learns only those classes, and is then frozen. It is surer of the people whom it has
    seen, so one training person is kept from it, to set the thresholds on.
    """
    motion, spectra = _sports(study.data)
    is_known = np.isin(motion.y, known)
    kept_back = motion.people == motion.people[motion.training].max()
    seen = motion.training & ~kept_back
    network = msense.NetworkClassifier(NETWORKS["sDNN"], epochs=1 if study.quick else 16)
    network.fit(spectra[seen & is_known], motion.y[seen & is_known])
    learnt = replace(motion, X=hidden_layer(network.model_).run(spectra), training=seen)
    for name, settings in LEARNERS.items():
        if study.quick:
            settings = settings | {"network": msense.DNNClassifier([8], epochs=1)}
        else:
            yield {"features": "Motion", "learner": name}, motion, motion.fit(known, **settings)
        start = learnt.fit(known, **settings).calibrate(learnt.X[kept_back & is_known])
        yield {"features": "sDNN", "learner": name}, learnt, start


def plot_increments(study: Study, name: str, means: pd.Series, label: str, top: float) -> None:
    """From a value for each kind of features, learner, and number of classes."""
    by_features = means.groupby("features", sort=False)
    with study.plot(name, len(by_features)) as panels:
        for axes, (features, values) in zip(panels, by_features, strict=True):
            table = values.droplevel("features").unstack("learner", sort=False)
            lines(axes, table, f"{label} (measured)")
            axes.set(title=f"features from {features}", ylim=(0, top), xticks=table.index)


def means_of(runs: list[dict]) -> pd.DataFrame:
    return pd.DataFrame(runs).groupby(["features", "learner", "classes"], sort=False).mean()


def supervised(study: Study) -> None:
    """Three labelled classes to begin with, and three more at a time."""
    runs = []
    for order in class_orders(shuffle_known=True, count=1 if study.quick else 5):
        for case, split, classifier in starts(study, order[:3]):
            for count in range(3, 19, 3):
                if count > 3:
                    new = split.training & np.isin(split.y, order[count - 3 : count])
                    classifier.partial_fit(split.X[new], split.y[new])
                tested = split.testing & np.isin(split.y, order[:count])
                right = best_class(classifier, split.X[tested]) == split.y[tested]
                runs.append(case | {"classes": count, "accuracy": 100 * right.mean()})
    means = means_of(runs)["accuracy"]
    study.table("supervised", means.unstack(sort=False))
    plot_increments(study, "supervised", means, "accuracy, %", 102)


def unlabelled(study: Study) -> None:
    """Nine known classes, and three more at a time that one new wearer shows without labels."""
    runs = []
    for case, split, start in starts(study, np.arange(1, 10)):
        for order in class_orders(count=1 if study.quick else open_world.ORDERS):
            for wearer in split.wearers():
                heard = wearer & (split.clip < HEARD)
                steps = open_world.each_increment(start, split, order, heard, wearer & ~heard)
                runs += [case | {"classes": 12 + 3 * i} | step for i, step in enumerate(steps)]
    means = means_of(runs)
    study.table("unlabelled", means.xs(18, level="classes"))
    plot_increments(study, "unlabelled", means["OWM"], "open-world metric", 1)


def sensor_scheduler(study: Study) -> None:
    """On the durations of real activities. Half of them are history, and half are replayed."""
    data = msense.load_dataset(study.data / "adl_wrist")
    seconds = pd.Series([round(len(clip) / data.rate) for clip in data.X], data.y)
    past, coming = seconds[::2], seconds[1::2].sample(frac=1, random_state=0)
    history = past.groupby(level=0).agg(list).to_dict()
    usual = past.groupby(level=0).median()
    tables = {
        percent: compare_periods(history, coming.items(), (usual * percent / 100).to_dict())
        for percent in (10, 25, 50, 100)
    }
    runs = pd.concat(tables, names=["latency, % of an activity's median", "policy"])
    table = pd.DataFrame(
        {
            "sent, % of one a second": 100 * runs["transmissions"] / coming.sum(),
            "on time, %": 100 * runs["on_time"],
            "never seen": runs["unseen"],
            "mJ": runs["energy_mj"],
        }
    )
    print(f"\n{len(coming)} activities in {coming.sum():,} s")
    study.table("sensor", table)
    with study.plot("sensor", 2) as panels:
        for axes, column in zip(panels, table.columns, strict=False):
            lines(axes, table[column].unstack(sort=False), f"{column} (counted)")
            axes.set_ylim(0, None)


def with_pending_steps(study: Study) -> Learner:
    """It has found one unknown activity, rowing, among 200 clips, and has yet to learn it."""
    split, _ = _sports(study.data)
    classifier = split.fit(np.arange(1, 10), dimensions=64, queue=200, memory=200 * 1024)
    rows = np.flatnonzero(split.y == 17)[:200]
    classifier.observe(split.X[rows], split.people[rows])
    classifier.discover(learn=False)
    return classifier.learner_


def learn_on(board: str, state: bytes, idle_ticks: list[int]) -> Iterator[tuple[np.ndarray, bytes]]:
    """For each length of idle period: the ticks that each period's learning took, and the state."""
    target = find(f"{board}:ram=1M")
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "updates"
        sources = Path(__file__).with_name("updates.c"), *toolchain.library_sources()
        firmware.build(target, sources, program)
        for idle in idle_ticks:
            given = np.array([idle, len(state)], "<u4").tobytes() + state
            words = np.frombuffer(firmware.run(target, program, given).output, "<u4")
            end = np.argmin(words)
            yield words[:end], words[end + 1 :].tobytes()


def update_scheduler(study: Study) -> None:
    learner = with_pending_steps(study)
    print(f"\n{learner.info.pending_steps} steps are pending")
    idle_seconds = 60, 4, 1, 0.1
    rows = {}
    for board in ["cortex-m4"] if study.quick else ["cortex-m3", "cortex-m4"]:
        clock = read_device(board).sites["mcu"].processor.ticks_per_second
        runs = list(learn_on(board, learner.to_bytes(), [int(s * clock) for s in idle_seconds]))
        vectors = [Learner.from_bytes(state).vectors.rows for _, state in runs]
        for idle, (ticks, _), learnt in zip(idle_seconds, runs, vectors, strict=True):
            rows[board, idle] = {
                "periods": len(ticks),
                "longest, s": ticks.max() / clock,
                "overrun": np.sum(ticks > idle * clock),
                "in all, s": ticks.sum() / clock,
                "as if unsliced": "yes" if np.array_equal(learnt, vectors[0]) else "no",
            }
    study.table(
        "updates", pd.DataFrame.from_dict(rows, orient="index").rename_axis(["board", "idle, s"])
    )


PARTS = [networks, supervised, unlabelled, sensor_scheduler, update_scheduler]

if __name__ == "__main__":
    main("opensense", PARTS, __doc__)

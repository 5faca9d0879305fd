"""OMAD (Dey and Roy, 2020) on its own EEG trials: Tables II and VI, and the sweep of sparsity.

Every accuracy is given twice: on random 70:30 splits of the trials, as in the paper, and with the
people kept apart.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from benchmarks.papers.study import Study, bars, lines, main
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, StratifiedShuffleSplit

import msense
from msense.applications import ArtefactDetector, OMADClassifier
from msense.applications.omad import PRUNING
from msense.building.parts import classifier_of, front_end_of

RANDOM, APART = PROTOCOLS = "random split", "people apart"

TABLE_II = pd.DataFrame(
    {"bytes": [1.75e6, 0.54e6], "accuracy": [95.13, 92.78], "ms": [42, 29]}, ["unpruned", "pruned"]
)
SETTINGS = {
    "all features": {"detector": False, "select": False},
    "artefacts removed": {"select": False},
    "and selected": {},
}
TABLE_VI = pd.DataFrame(
    {
        "accuracy": [78.92, 68.53, 82.42, 78.87, 71.20, 84.88, 84.71, 75.32, 79.04],
        "F1": [0.7977, 0.6318, 0.8015, 0.7732, 0.7001, 0.8229, 0.8114, 0.7091, 0.7768],
    },
    pd.MultiIndex.from_product([SETTINGS, ["forest", "svm", "mlp"]], names=["setting", "model"]),
)


@cache
def read_trials(data: Path, quick: bool) -> msense.Dataset:
    return msense.load_dataset(data / "eeg_alcohol", columns=list(range(4)) if quick else None)


def splits(study: Study, trials: msense.Dataset) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    splitters = StratifiedShuffleSplit(5, test_size=0.3, random_state=0), GroupKFold(5)
    for protocol, splitter in zip(PROTOCOLS, splitters, strict=True):
        groups = trials.groups if protocol == APART else None
        for train, test in list(splitter.split(trials.X, trials.y, groups))[: study.quick or None]:
            yield protocol, train, test


def microseconds(model: msense.Model, rows: np.ndarray) -> float:
    """For one row alone; the median of many."""
    return float(np.median(model.profile(rows[:20]).ticks.sum(axis=1))) / 1000


def detection(study: Study) -> None:
    """Table II. Test artefacts are simulated as the training ones are, on other trials."""
    trials = read_trials(study.data, study.quick)
    results = []
    for protocol, train, test in splits(study, trials):
        rows, truth = ArtefactDetector(trials.rate, random_state=1).examples(trials.X[test])
        for name, sparsity in zip(TABLE_II.index, (0, 0.5), strict=True):
            network = ArtefactDetector(trials.rate, sparsity=sparsity).fit(trials.X[train]).network_
            accuracy = 100 * np.mean(network.predict(rows) == truth)
            costs = {"bytes": network.nbytes, "us a window": microseconds(network, rows)}
            results.append({"detector": name, protocol: accuracy} | costs)
    table = pd.DataFrame(results).groupby("detector", sort=False).mean()
    table = table[[*PROTOCOLS, "bytes", "us a window"]].join(TABLE_II.add_prefix("paper: "))
    study.table("detection", table)
    with study.plot("detection") as (axes,):
        bars(axes, table[["paper: accuracy", *PROTOCOLS]], "accuracy, %")


def real_blinks(study: Study) -> None:
    """A detector that knows only those trials, on a minute from another person and headset."""
    trials = read_trials(study.data, study.quick)
    path = study.data / "formats" / "edf" / "S001R01.edf"
    raw = mne.io.read_raw_edf(path, preload=True, verbose=False)
    events = mne.preprocessing.find_eog_events(raw, ch_name=["Fp1.", "Fp2."], verbose=False)
    blinks = events[:, 0] / raw.info["sfreq"]
    signal = msense.read_signal(path, rate=trials.rate)
    samples = signal.samples[: round(60 * signal.rate), : trials.X.shape[2]]  # zeros follow

    results, scores = [], []
    for seed in range(1 if study.quick else 5):
        detector = ArtefactDetector(trials.rate, random_state=seed).fit(trials.X)
        windows = detector.model_.windowed(1, 0.2)
        scores.append(windows.predict_proba([samples])[:, 0])
        centres = 0.5 + windows.output().hop * np.arange(len(scores[-1]))
        flagged, distances = scores[-1] > 0.5, np.abs(blinks - centres[:, np.newaxis])
        holds, is_far = distances < 0.4, distances.min(axis=1) > 1
        results.append(
            {
                "MNE's events": len(blinks),
                "found in some window": (holds & flagged[:, np.newaxis]).any(axis=0).sum(),
                "windows with one, flagged, %": 100 * flagged[holds.any(axis=1)].mean(),
                "windows 1 s from any, flagged, %": 100 * flagged[is_far].mean(),
            }
        )
    study.table("blinks", pd.DataFrame(results).agg(["min", "mean", "max"]).rename_axis("seeds"))
    with study.plot("blinks") as (axes,):
        front = signal.samples[: len(samples), signal.names.index("Fp1.")]
        axes.plot(np.arange(len(front)) / signal.rate, front, linewidth=0.4, label="Fp1")
        flagged = np.mean(scores, axis=0) > 0.5
        axes.plot(centres[flagged], np.full(flagged.sum(), 700), "|", label="window flagged")
        axes.plot(blinks, np.full(len(blinks), 790), "v", label="MNE's event")
        axes.set(xlabel="seconds", ylabel="microvolts")


def by_protocol(results: list[dict], rows: list[str], score) -> pd.DataFrame:
    """Scores the predictions of each protocol, pooled over its splits."""
    pooled = pd.concat(map(pd.DataFrame, results)).groupby([*rows, "protocol"], sort=False)
    return pooled.apply(score).unstack("protocol", sort=False)


def accuracy_of(group: pd.DataFrame) -> float:
    return 100 * np.mean(group.truth == group.predicted)


def settings(study: Study) -> None:
    """Table VI. As in the paper, a trial that is removed is not scored."""
    trials = read_trials(study.data, study.quick)
    # Half of each class's people get the other label, so the labels say nothing of alcohol.
    person = np.unique(trials.groups, return_inverse=True)[1]
    meaningless = np.unique(trials.y)[person % 2]
    runs = {key: (SETTINGS[key[0]], trials.y) for key in TABLE_VI.index}
    runs["meaningless labels", "mlp"] = {}, meaningless

    results = []
    for protocol, train, test in splits(study, trials):
        first = OMADClassifier(trials.rate, "forest").fit(trials.X[train], trials.y[train])
        detector = FrozenEstimator(first.detector_)  # which saves fitting the same one each time
        is_clean = first.predict(trials.X[test]) != "artefact"
        for (setting, model), (options, y) in runs.items():
            omad = OMADClassifier(
                trials.rate, model, **{"detector": detector} | options, sparsity=0
            )
            predicted = omad.fit(trials.X[train], y[train]).predict(trials.X[test])
            names = {"setting": setting, "model": model, "protocol": protocol}
            results.append(names | {"truth": y[test], "predicted": predicted, "clean": is_clean})

    def scored(score):
        return by_protocol(
            results, TABLE_VI.index.names, lambda g: score(g[g.predicted != "artefact"])
        )

    accuracy = scored(accuracy_of)
    f1 = scored(lambda group: f1_score(group.truth, group.predicted, pos_label="alcoholic"))
    table = pd.concat([TABLE_VI.add_prefix("paper: "), accuracy, f1.add_prefix("F1, ")], axis=1)
    study.table("settings", table)
    same_trials = scored(lambda group: accuracy_of(group[group.clean])).loc["all features"]
    same_trials.loc["trials removed, %"] = [
        100 * np.mean(~np.concatenate([r["clean"] for r in results if r["protocol"] == protocol]))
        for protocol in PROTOCOLS
    ]
    study.table("all-features-on-clean-trials", same_trials)
    with study.plot("settings", len(SETTINGS)) as panels:
        for axes, setting in zip(panels, SETTINGS, strict=True):
            bars(axes, table.loc[setting, ["paper: accuracy", *PROTOCOLS]], "accuracy, %")
            axes.set(title=setting, ylim=(0, 105))


def sparsity(study: Study) -> None:
    """Figures 4 to 6. Single weights are pruned, as in the paper; blocks are the default here."""
    trials = read_trials(study.data, study.quick)
    shares = (50,) if study.quick else (25, 50, 75, 90, 95)
    results, costs = [], {}
    for (protocol, train, test), model in product(splits(study, trials), ("mlp", "cnn")):
        omad = OMADClassifier(trials.rate, model, select=False, sparsity=0)
        kept = train[omad.fit(trials.X[train], trials.y[train]).kept_]
        test = test[omad.predict(trials.X[test]) != "artefact"]
        network, front_end = classifier_of(omad.classifier_), front_end_of(omad.classifier_)
        rows, unseen = front_end.run(trials.X[kept]), front_end.run(trials.X[test])

        is_first = (model, "weights", 0) not in costs
        for structure, share in product(("weights", "blocks")[: 1 + is_first], (0, *shares)):
            pruned = network
            if share:
                form = {"sparsity": share / 100, "structure": structure}
                pruned = msense.compress.prune(network, rows, trials.y[kept], **form, **PRUNING)
            if is_first:
                costs[model, structure, share] = pruned.nbytes / 1000, microseconds(pruned, unseen)
            if structure == "weights":
                names = {"model": model, "sparsity, %": share, "protocol": protocol}
                results.append(
                    names | {"truth": trials.y[test], "predicted": pruned.predict(unseen)}
                )

    index = ["model", "sparsity, %"]
    costs = pd.DataFrame(costs, ["KB", "us"]).T.rename_axis(["model", "structure", index[1]])
    costs = costs.unstack("structure", sort=False)
    costs.columns = [f"{unit}, {structure}" for unit, structure in costs.columns]
    table = by_protocol(results, index, accuracy_of).join(costs)
    study.table("sparsity", table)
    for model in "mlp", "cnn":
        with study.plot(f"sparsity-{model}", 3) as (accuracy, size, time):
            lines(accuracy, table.loc[model, list(PROTOCOLS)], f"{model.upper()}: accuracy, %")
            for axes, unit, label in (size, "KB", "KB"), (time, "us", "us a trial (measured)"):
                axes.set_prop_cycle(color=["#009e73", "#d55e00"])
                columns = table.loc[model].filter(like=f"{unit}, ")
                lines(axes, columns.rename(columns=lambda name: name.split()[-1]), label)
                axes.set_ylim(0)


PARTS = [detection, real_blinks, settings, sparsity]

if __name__ == "__main__":
    main("omad", PARTS, __doc__)

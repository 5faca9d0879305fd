"""Lane and Georgiev, "Can Deep Learning Revolutionize Mobile Sensing?" (HotMobile 2015).

python -m benchmarks.papers.lane_georgiev DATA_FOLDER OUTPUT_FOLDER
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.papers.study import Study, bars, lines, main, thinned
from sklearn.pipeline import Pipeline, make_pipeline

import msense
from msense.data import Dataset
from msense.planning import read_device
from msense.targets.device import Device

RATE = 8000
PHONE = read_device("snapdragon-800")
PAPER_GMM_SECONDS = 9  # for 5 s of speech and five emotions, on the DSP


@cache
def _read(path: Path, rate: float | None, quick: bool) -> Dataset:
    data = msense.load_dataset(path)
    return (thinned(data, 6) if quick else data).resampled(rate or data.rate)


@dataclass(frozen=True)
class Task:
    path: str
    audio: bool
    seconds: float  # of input for one inference, in the paper

    def read(self, study: Study) -> Dataset:
        data = _read(study.data / self.path, RATE if self.audio else None, study.quick)
        if self.audio:
            return data
        return data.windowed(self.seconds, 60 if study.quick else self.seconds / 2)

    def pipelines(self, data: Dataset, seed: int = 0) -> dict[str, Pipeline]:
        """The paper's accuracy is for its shallow network, and its costs for the deep one."""
        frames = [msense.PLP(RATE)] if self.audio else [msense.Motion(data.rate, "basic")]
        row = [*frames, msense.Summary()] if self.audio else frames
        features = make_pipeline(*row).fit_transform(data.X[:1]).shape[1]
        units = (features + len(set(data.y))) // 2
        shallow = msense.DNNClassifier([units], activation="sigmoid", dropout=0, random_state=seed)
        return {
            "DNN, 3 x 128": make_pipeline(*row, msense.DNNClassifier(random_state=seed)),
            "GMM": make_pipeline(*frames, mixtures(seed)),
            "SVM": make_pipeline(*row, msense.SVMClassifier()),
            "tree": make_pipeline(*row, msense.TreeClassifier(random_state=seed)),
            "DNN, 1 layer": make_pipeline(*row, shallow),
        }


TASKS = {
    "activities": Task("adl_wrist", audio=False, seconds=4),
    "emotions": Task("emodb/index.csv", audio=True, seconds=5),
    "speakers": Task("speech_commands/speakers.csv", audio=True, seconds=5),
}


def mixtures(seed: int = 0) -> msense.GMMClassifier:
    return msense.GMMClassifier(128, method="adapted", random_state=seed)


def accuracy(study: Study) -> None:
    """The paper does not say how it splits its data, so both ways stand here."""
    runs = []
    seeds, folds = (1, 2) if study.quick else (3, 5)
    for split, name, seed in product(("groups apart", "at random"), TASKS, range(seeds)):
        data = TASKS[name].read(study)
        data = replace(data, groups=None) if split == "at random" else data
        models = TASKS[name].pipelines(data, seed)
        report = msense.compare(models, data, folds=folds, sample=1, seed=seed, show_progress=False)
        runs.append(report.table.assign(split=split, task=name))
    table = 100 * pd.concat(runs).pivot_table("accuracy", ["split", "task"], "model", sort=False)
    study.table("accuracy", table)
    with study.plot("accuracy", 2) as panels:
        for axes, (split, rows) in zip(panels, table.groupby("split", sort=False), strict=True):
            bars(axes, rows.droplevel("split").round(), "accuracy, % (measured)")
            axes.set(title=split, ylim=(0, 105))


def stage_ticks(model: msense.Model, X: np.ndarray, site: str) -> np.ndarray:
    """Packets or instructions for the first example."""
    with model.on(PHONE.sites[site].target) as moved:
        return moved.profile(X[:1]).ticks[0]


def cost(ticks: np.ndarray, site: str) -> tuple[float, float]:
    """Milliseconds and millijoules."""
    return PHONE.sites[site].processor.cost(ticks.sum())


def one_input(task: Task, data: Dataset) -> np.ndarray:
    """As long as the paper's, from clips end to end."""
    return np.concatenate(list(data.X[:20]))[np.newaxis, : round(task.seconds * data.rate)]


def dsp(study: Study) -> None:
    rows = {}
    for name, task in TASKS.items():
        data = task.read(study)
        X = one_input(replace(task, seconds=0.1) if study.quick and task.audio else task, data)
        for classifier, pipeline in task.pipelines(data).items():
            if classifier == "DNN, 1 layer":
                continue
            model = msense.convert(pipeline.fit(data.X, data.y))
            front_end = len(msense.convert(pipeline[:-1]).stages)
            ticks = stage_ticks(model, X, "dsp")
            ms, mj = cost(ticks, "dsp")
            rows[name, classifier] = {
                "packets": ticks.sum(),
                "ms": ms,
                "ms in the classifier": cost(ticks[front_end:], "dsp")[0],
                "mJ": mj,
                "CPU's mJ over that": cost(stage_ticks(model, X, "cpu"), "cpu")[1] / mj,
            }
    table = pd.DataFrame(rows).T.rename_axis(["task", "model"])
    study.table("dsp", table)
    with study.plot("dsp", 2) as panels:
        labels = {"mJ": "from samples to label, mJ", "ms in the classifier": "classifier, ms"}
        for axes, (column, label) in zip(panels, labels.items(), strict=True):
            bars(axes, table[column].unstack(sort=False), f"{label} (modelled)", log=True)


def many_speakers(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """The paper's 25 x 30 features, from the middles of clips, and 29 speakers' numbers."""
    paths = TASKS["speakers"].path, "fsdd/speakers.csv"
    sets = [_read(study.data / path, RATE, study.quick) for path in paths]
    front_end = make_pipeline(msense.PLP(RATE, coefficients=15), msense.Stack(25))
    X = np.concatenate([front_end.fit_transform(data.X) for data in sets])
    return X.reshape(len(X), -1), pd.factorize(np.concatenate([data.y for data in sets]))[0]


def classes(study: Study) -> None:
    X, y = many_speakers(study)
    frames = X.reshape(len(X), 25, 30)
    # Training for longer would change no count.
    classifiers = {
        "DNN, 3 x 128": (msense.DNNClassifier([128] * 3, epochs=1), X),
        "GMM": (mixtures(), frames),
        "DNN, 3 x 256": (msense.DNNClassifier([256] * 3, epochs=1), X),
        "tree": (msense.TreeClassifier(), X),
    }
    rows = {}
    for count in (2, 25) if study.quick else (2, 5, 10, 15, 20, 25):
        rows[count] = {}
        for name, (classifier, inputs) in classifiers.items():
            model = classifier.fit(inputs[y < count], y[y < count]).model_
            rows[count][name] = cost(stage_ticks(model, inputs, "dsp"), "dsp")[0]
    table = pd.DataFrame(rows).T.rename_axis("classes")
    study.table("classes", table)
    with study.plot("classes") as (axes,):
        lines(axes, table, "classifier on the DSP, ms (modelled)")


def with_dsp_at(packets_a_second: float) -> Device:
    slowed = replace(PHONE.sites["dsp"].processor, ticks_per_second=packets_a_second)
    return PHONE.with_site("dsp", processor=slowed)


def papers_phone(study: Study) -> Device:
    """With a DSP so slow that five emotions' GMMs take as long as they did in the paper."""
    speakers = TASKS["speakers"].read(study)
    five = np.isin(speakers.y, np.unique(speakers.y)[:5])
    gmm = make_pipeline(msense.PLP(RATE), mixtures()).fit(speakers.X[five], speakers.y[five])
    ticks = stage_ticks(msense.convert(gmm), one_input(TASKS["emotions"], speakers), "dsp")
    return with_dsp_at(ticks.sum() / PAPER_GMM_SECONDS)


SECONDS = 15  # of keyword spotting, with a decision of the GMMs for each


def gmm_energy(phone: Device, model: msense.Model, X: np.ndarray) -> pd.Series:
    """Whole windows go to the cloud first, and then some classes of one more."""
    count = len(model.classes)
    energy = {}
    for remote in range(count):
        # Here the targets only stand for the two sites.
        shares = {"hexagon-scalar": count - remote, "cpu": remote}
        divided = msense.share_classes(model, shares)
        plan = msense.plan(msense.App(divided, X, interval=1), phone, period=SECONDS)
        banks = [i for i, stage in enumerate(divided.stages) if stage.kind == "gmm"]
        partly = {banks[1]: "cloud", banks[1] + 2: "dsp"} if remote else {}
        for whole in range(SECONDS + (remote == 0)):
            last = int(whole < SECONDS)
            mixed = plan.reroute([{0: "cloud"}, partly, {}], [whole, last, SECONDS - whole - last])
            energy[100 * (whole + remote / count) / SECONDS] = mixed.table.energy_mj["plan"]
    return pd.Series(energy).sort_index()


def dnn_energy(phone: Device, model: msense.Model, X: np.ndarray, percents: pd.Index) -> pd.Series:
    """Frames are sent before each is laid beside its neighbours, to 25 times the bytes."""
    plan = msense.plan(msense.App(model, X, interval=1), phone, period=SECONDS)
    mixes = (plan.reroute([{0: "cloud"}, {}], [percent, 100 - percent]) for percent in percents)
    return pd.Series([mixed.table.energy_mj["plan"] for mixed in mixes], percents)


def cloud(study: Study) -> None:
    """Classification alone: both models start from the same frames, 100 a second."""
    words = _read(study.data / "speech_commands/keywords.csv", RATE, study.quick)
    words = thinned(words, 30)
    if study.quick:
        words = replace(words, y=words.y == words.y[0])
    frames = msense.PLP(RATE, coefficients=15).fit_transform(words.X)
    gmm = mixtures().fit(frames, words.y).model_
    context = msense.Context(19, 5).fit(frames)
    stacked = np.stack([rows[len(rows) // 2] for rows in context.transform(frames)])
    dnn = msense.convert([context, msense.DNNClassifier(epochs=1).fit(stacked, words.y)])

    tables = {}
    for name, phone in {"msense": PHONE, "the paper": papers_phone(study)}.items():
        by_gmm = gmm_energy(phone, gmm, frames[:1])
        by_dnn = dnn_energy(phone, dnn, frames[:1], by_gmm.index)
        tables[name] = pd.DataFrame({"DNN, 3 x 128": by_dnn, "GMM": by_gmm})
        tables[name].index.name = "sent to the cloud, %"
    both = pd.concat(tables, names=["DSP as fast as in"])
    study.table("cloud", both[both.index.get_level_values(1) % 20 == 0])
    with study.plot("cloud", 2) as panels:
        for axes, (name, table) in zip(panels, tables.items(), strict=True):
            lines(axes, table, f"mJ in {SECONDS} s (modelled)")
            axes.set(title=f"DSP as fast as in {name}", ylim=(0, None))


PARTS = [accuracy, dsp, classes, cloud]

if __name__ == "__main__":
    main("lane-georgiev", PARTS, __doc__)

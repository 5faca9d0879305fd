"""Mascolo and Lane's lecture, "Mobile Sensing Energy and Systems Considerations".

python -m benchmarks.papers.lecture DATA_FOLDER OUTPUT_FOLDER
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks import compression
from benchmarks.papers.lane_georgiev import PHONE, RATE, with_dsp_at
from benchmarks.papers.study import Study, bars, lines, main, thinned
from benchmarks.workloads import schedule_on
from sklearn.pipeline import make_pipeline

import msense
from msense.applications.listening import APPLICATIONS, listener
from msense.compress import factorize, prune, quantize
from msense.planning import Plan, read_device
from msense.planning.routing import workload_of
from msense.targets import find

WINDOW = 3  # seconds for each decision of the audio applications
BOARDS = {"M0": "cortex-m0", "M3": "cortex-m3", "M4": "cortex-m4"}
METHODS = [
    *("weights -90%", "blocks -90%", "int8", "16 clusters", "hashed to 1/16"),
    *("binary weights", "XNOR", "low rank, 1/5", "blocks -90%, 8 bits"),
]


@cache
def _ambient(folder: Path, quick: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    data = msense.load_dataset(folder / "esc10/index.csv")
    data = thinned(data, 5) if quick else data
    front_end = make_pipeline(msense.MFCC(data.rate), msense.Deltas(), msense.Summary())
    return front_end.fit_transform(data.X), data.y, data.groups


def cross_validated(study: Study, methods: dict) -> tuple[pd.Series, dict[str, msense.Model]]:
    """Each method's accuracy on ambient sounds, and its model from the last fold."""
    trial = compression.Study(
        partial(_ambient, quick=study.quick), compression.dnn, methods, 16 if study.quick else 128
    )
    X, y, groups = trial.data(study.data)
    scores = []
    for seed, train, test in islice(trial.splits(X, y, groups), 1 if study.quick else 10):
        models = trial.models(X[train], y[train], seed)
        scores.append({name: np.mean(m.predict(X[test]) == y[test]) for name, m in models.items()})
    return 100 * pd.DataFrame(scores).mean(), models


def milliseconds(model: msense.Model, X: np.ndarray, board: str) -> float:
    """Modelled for the first example, whether or not the board has room."""
    with model.on(replace(find(board), ram=None, flash=None)) as moved:
        instructions = moved.profile(X[:1]).ticks.sum()
    return read_device(board).sites["mcu"].processor.cost(instructions)[0]


def microcontrollers(study: Study) -> None:
    names = ["int8"] if study.quick else METHODS
    accuracy, models = cross_validated(study, {n: compression.DNN_METHODS[n] for n in names})
    X = _ambient(study.data, study.quick)[0]
    rows = {}
    for name, model in models.items():
        smallest = model.footprint(X[:1], BOARDS["M0"])
        rows[name] = {
            "accuracy, %": accuracy[name],
            "bytes": model.nbytes,
            "M0: flash": smallest.flash,
            "M0: RAM": smallest.ram,
        } | {f"{core}, ms": milliseconds(model, X, board) for core, board in BOARDS.items()}
    table = pd.DataFrame(rows).T.rename_axis("method")
    study.table("microcontrollers", table)
    gains = table.loc["original"] / table.drop("original")
    with study.plot("microcontrollers", 3) as panels:
        columns = {"bytes": "smaller", "M0, ms": "faster on M0", "M4, ms": "faster on M4"}
        for axes, (column, label) in zip(panels, columns.items(), strict=True):
            axes.bar_label(axes.barh(gains.index, gains[column]), fmt="{:.1f}", padding=2)
            axes.axvline(1, color="0.3", linewidth=0.8)
            axes.set(xlabel=f"times {label} (counted)", xmargin=0.15)
            axes.tick_params(labelleft=axes is panels[0])
            axes.grid(axis="y", visible=False)
            axes.invert_yaxis()


def _pruned(model: msense.Model, X, y, percent: float, **schedule) -> msense.Model:
    return prune(model, X, y, sparsity=1 - percent / 100, structure="weights", **schedule)


# For each amount that is swept: its values, and the ways from a model, X, y and one of those.
SWEEPS: dict[str, tuple[tuple[float, ...], dict[str, Callable]]] = {
    "weights kept, %": (
        (2, 5, 10, 20, 50),
        {
            "not retrained": lambda m, X, y, percent: _pruned(m, None, None, percent),
            "retrained": partial(_pruned, end=0),
            "pruned gradually": _pruned,
        },
    ),
    "bits": (
        (2, 3, 4, 8),
        {
            "not retrained": lambda m, X, y, bits: quantize(m, bits=bits),
            "truncated in training": lambda m, X, y, bits: quantize(
                m, X, y, bits=bits, rounding="truncate"
            ),
            "rounded at random in training": lambda m, X, y, bits: quantize(
                m, X, y, bits=bits, rounding="stochastic"
            ),
        },
    ),
    "weights after SVD, %": (
        (5, 10, 20, 50),
        {
            "not retrained": lambda m, X, y, percent: factorize(m, share=percent / 100),
            "retrained": lambda m, X, y, percent: factorize(m, X, y, share=percent / 100),
        },
    ),
}


def retraining(study: Study) -> None:
    def at(how: Callable, amount: float) -> Callable:
        return lambda model, X, y: how(model, X, y, amount)

    methods = {
        (swept, way, amount): at(how, amount)
        for swept, (amounts, ways) in SWEEPS.items()
        for way, how in ways.items()
        for amount in (amounts[-1:] if study.quick else amounts)
    }
    accuracy, _ = cross_validated(study, methods)
    original = accuracy.pop("original")
    accuracy.index = pd.MultiIndex.from_tuples(accuracy.index, names=["swept", "way", "amount"])
    study.table("retraining", accuracy.to_frame("accuracy, %"))
    with study.plot("retraining", len(SWEEPS)) as panels:
        for axes, swept in zip(panels, SWEEPS, strict=True):
            table = accuracy.xs(swept).unstack("way", sort=False).rename_axis(swept)
            lines(axes, table, "accuracy, % (measured)")
            axes.axhline(original, color="0.3", linewidth=0.8, linestyle="--")
            axes.set(xscale="log", ylim=(0, 100))
            axes.set_xticks(table.index, table.index)
            axes.minorticks_off()


def separation(study: Study) -> None:
    """Only counts, for which a little training will do. compression.py has the accuracy."""
    X, y, _ = compression.images(study.data)
    X, y = X[::20], y[::20]
    original = compression.image_cnn(X, y, 0, 4 if study.quick else 32, epochs=1)
    models = {"original": original} | {
        f"separated, 1/{part}": factorize(original, share=1 / part, layers=[1, 2])
        for part in (2, 3)
    }
    rows = {
        name: {"bytes": model.nbytes, "M4, ms": milliseconds(model, X, BOARDS["M4"])}
        for name, model in models.items()
    }
    study.table("separation", pd.DataFrame(rows).T.rename_axis("convolutions"))


@cache
def _listeners(folder: Path, quick: bool) -> tuple[dict[str, msense.App], msense.App]:
    """The five applications as a model each, and as one. They hear equal parts of speech, other
    sound and silence."""
    paths = {
        "speakers": "speech_commands/speakers.csv",
        "sounds": "esc10/index.csv",
        "emotions": "emodb/index.csv",
    }
    sets = {name: msense.load_dataset(folder / path) for name, path in paths.items()}
    sets = {name: (thinned(d, 10) if quick else d).resampled(RATE) for name, d in sets.items()}
    window, windows = (1, 1) if quick else (WINDOW, 4)
    length = window * windows * RATE
    speech = np.concatenate(list(sets["emotions"].X[:20]))[:length]
    sound = np.concatenate([clip[: window * RATE] for clip in thinned(sets["sounds"], 1).X])
    day = [np.concatenate([speech, sound[:length], np.zeros(length, np.float32)])]

    def app(names: Sequence[str]) -> msense.App:
        return msense.App(listener(**sets, applications=names, rate=RATE, window=window), day)

    names = ("gender", "ambient") if quick else APPLICATIONS
    return {name: app([name]) for name in names}, app(names)


def front_end(study: Study) -> None:
    """What each application costs on the DSP, and what sharing saves."""
    apart, shared = _listeners(study.data, study.quick)
    choices = {name: {name: app} for name, app in apart.items()}
    choices |= {"all, apart": apart, "all, as one model": {"all": shared}}
    rows = {}
    for name, apps in choices.items():
        plan = msense.plan(apps, PHONE)
        rows[name] = {
            "bytes": sum(app.model.nbytes for app in apps.values()),
            "DSP busy, %": 100 * plan.outcomes["all-dsp"].load["dsp"],
        } | {
            f"{site}, mW": plan.table.energy_mj[f"all-{site}"] / plan.period
            for site in ("dsp", "cpu", "cloud")
        }
    study.table("front-end", pd.DataFrame(rows).T.rename_axis("applications"))


def _sites_used(plan: Plan) -> str:
    return ", ".join(site for site, load in plan.outcomes["plan"].load.items() if load > 0)


def scheduling(study: Study) -> None:
    """As the DSP gets slower, towards that of Lane and Georgiev, work must leave it."""
    apps, _ = _listeners(study.data, study.quick)
    clock = PHONE.sites["dsp"].processor.ticks_per_second
    power, sites, workloads = {}, [], []
    for slower in (250,) if study.quick else (1, 30, 100, 250):
        plan = msense.plan(apps, with_dsp_at(clock / slower))
        plans = {"LEO": plan, "LEO, waiting 30 s": plan.replan(period=30)}
        alone = plan.table[plan.table.obstacle == ""].energy_mj.drop("plan") / plan.period
        power[slower] = {n: p.table.energy_mj["plan"] / p.period for n, p in plans.items()}
        power[slower] |= alone.to_dict()
        sites.append({f"{name} uses": _sites_used(each) for name, each in plans.items()})
        workloads.append(workload_of(plan.setting)[0])
    table = pd.DataFrame(power).T.rename_axis("DSP, times slower")
    packets = [ticks for ticks, _ in schedule_on("hexagon-scalar", workloads)]
    details = pd.DataFrame(sites, table.index).assign(**{"packets to schedule": packets})
    study.table("scheduling", table.join(details))
    with study.plot("scheduling") as (axes,):
        bars(axes, table, "mW above rest (modelled)", log=True)
        axes.set_xlabel(table.index.name)


PARTS = [microcontrollers, retraining, separation, front_end, scheduling]

if __name__ == "__main__":
    main("lecture", PARTS, __doc__)

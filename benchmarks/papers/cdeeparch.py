"""cDeepArch (Yang et al.) on 20 objects of CIFAR-100 in four contexts.

It sets the decomposed model against one network of the same cost, searches over poolings and
activations, and tries the formula that turns operations into time.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from benchmarks.papers.study import Study, bars, lines, main

import msense
from msense.applications import ContextClassifier, Design
from msense.targets.device import read_processor

IMAGE = 32, 32, 3
TARGETS = "cpu", "hexagon", "cortex-m4:ram=2M:flash=2M"


@dataclass(frozen=True)
class Images:
    X: np.ndarray
    y: np.ndarray
    contexts: np.ndarray


def read_images(study: Study) -> tuple[Images, Images]:
    """Those to train on, and those to test on."""
    with np.load(study.data / "cifar100_contexts.npz") as file:
        *arrays, test = (file[name] for name in ("X", "y", "context", "test"))
    step = 10 if study.quick else 1
    return tuple(Images(*(array[part][::step] for array in arrays)) for part in (~test, test))


def fitted(train: Images, design: Design | None = None, **settings) -> ContextClassifier:
    return ContextClassifier(design, **settings).fit(train.X, train.y, train.contexts)


def percent(predicted: np.ndarray, truth: np.ndarray) -> float:
    return 100 * np.mean(predicted == truth)


def costs_of(model: msense.Model, X: np.ndarray) -> dict[str, float]:
    return {"KB": model.nbytes / 1000, "Hexagon packets": model.footprint(X[:1], "hexagon").cost}


def decomposed_row(train: Images, test: Images, width: int, **settings) -> dict[str, float]:
    whole = fitted(train, Design(width), **settings)
    told = np.empty_like(test.y)
    for context, expert in whole.experts_.items():
        told[test.contexts == context] = expert.predict(test.X[test.contexts == context])
    return {
        "width": width,
        "operations": whole.operations_,
        "accuracy": percent(whole.predict(test.X), test.y),
        "context right": percent(whole.selector_.predict(test.X), test.contexts),
        "accuracy if told the context": percent(told, test.y),
    } | costs_of(whole.model_, test.X)


def single_row(train: Images, test: Images, operations: int, **settings) -> dict[str, float]:
    context_of = pd.Series(train.contexts).groupby(train.y).first()
    designs = {Design(width): Design(width).operations(IMAGE, 20) for width in range(1, 65)}
    design = min(designs, key=lambda each: abs(designs[each] - operations))
    network = msense.NetworkClassifier(design.layers(IMAGE), **settings).fit(train.X, train.y)
    scores, contexts = network.predict_proba(test.X), context_of[network.classes_].to_numpy()
    within = np.where(contexts == test.contexts[:, np.newaxis], scores, -1)
    return {
        "width": design.width,
        "operations": designs[design],
        "accuracy": percent(network.predict(test.X), test.y),
        "context right": percent(contexts[scores.argmax(axis=1)], test.contexts),
        "accuracy if told the context": percent(network.classes_[within.argmax(axis=1)], test.y),
    } | costs_of(network.model_, test.X)


def decomposition(study: Study) -> None:
    """Both kinds have the same blocks and training; the single network is just wider."""
    train, test = read_images(study)
    rows = []
    for width, seed in product((4,), (0,)) if study.quick else product((4, 8, 16), (0, 1)):
        settings = {"epochs": 1 if study.quick else 30, "random_state": seed}
        parts = decomposed_row(train, test, width, **settings)
        single = single_row(train, test, parts["operations"], **settings)
        size = f"{parts['operations'] / 1e6:.1f} M"
        rows += [
            {"cost": size, "model": "decomposed"} | parts,
            {"cost": size, "model": "one network"} | single,
        ]
    table = pd.DataFrame(rows).groupby(["cost", "model"], sort=False).mean()
    study.table("decomposition", table)
    with study.plot("decomposition", 3) as panels:
        for axes, column in zip(
            panels, ("accuracy", "accuracy if told the context", "KB"), strict=True
        ):
            bars(axes, table[column].unstack("model", sort=False), column)
            axes.set_xlabel("operations for one image")


def choices(study: Study) -> None:
    """The search sees only training images. Its choice then meets the plain design on the test."""
    train, test = read_images(study)
    settings = {"design": Design(8), "epochs": 1 if study.quick else 30}
    searched, plain = fitted(train, search=True, **settings), fitted(train, **settings)
    table = searched.search_.drop(columns="width").map(
        lambda value: ", ".join(value) if isinstance(value, tuple) else 100 * value
    )
    table = table.rename(columns={"accuracy": "held out"}).set_index(["pooling", "activation"])
    for each in searched, plain:
        row = ", ".join(each.design_.pooling), ", ".join(each.design_.activation)
        table.loc[row, "test, trained in full"] = percent(each.predict(test.X), test.y)
    study.table("choices", table)
    with study.plot("choices") as (axes,):
        drawn = axes.barh([" / ".join(row) for row in table.index], table["held out"])
        axes.bar_label(drawn, fmt="%.1f")
        axes.set_xlabel("held-out accuracy in the search, %")
        axes.invert_yaxis()


def formula(study: Study) -> None:
    """O = alpha x R with one alpha for each target, and the search that corrects it."""
    train, _ = read_images(study)
    first = np.unique(train.y, return_index=True)[1]  # costs do not depend on how well it learns
    few = Images(train.X[first], train.y[first], train.contexts[first])
    widths = (2, 4) if study.quick else (2, 4, 8, 12, 16, 24, 32)
    models = [fitted(few, Design(width), epochs=1) for width in widths]
    operations = pd.Index([each.operations_ for each in models], name="operations")

    times, rows = {}, {}
    for target in TARGETS[: 2 if study.quick else None]:
        name = target.partition(":")[0]
        ticks = np.array([each.model_.footprint(few.X[:1], target).cost for each in models])
        times[name] = ms = ticks * read_processor(name).cost(1)[0]
        ratios = operations.to_numpy() / ms
        alpha = np.sum(ratios**2) / np.sum(ratios)  # which gives the least squared relative error
        errors = 100 * np.abs(ratios / alpha - 1)
        budget = 1.5 * np.median(ms)
        sized = fitted(few, target=target, max_latency_ms=budget, epochs=1)
        rows[name] = {
            "alpha, operations a ms": alpha,
            "mean error, %": errors.mean(),
            "worst error, %": errors.max(),
            "budget, ms": budget,
            "width found": sized.design_.width,
            "its ms": sized.costs_["latency_ms"],
            "kind": sized.costs_["latency_kind"],
        }
    study.table("formula", pd.DataFrame.from_dict(rows, "index").rename_axis("target"))
    with study.plot("formula") as (axes,):
        lines(axes, pd.DataFrame(times, operations), "ms for one image", log=True)
        for row in rows.values():
            predicted = operations / row["alpha, operations a ms"]
            axes.plot(operations, predicted, ":", color="0.4", label="O / alpha")
        axes.set_xscale("log")


PARTS = [decomposition, choices, formula]

if __name__ == "__main__":
    main("cdeeparch", PARTS, __doc__)

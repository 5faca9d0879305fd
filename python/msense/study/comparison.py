"""Cross-validating pipelines, then running their models on each target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.pipeline import Pipeline

from msense import targets as all_targets
from msense.conversion import UnsupportedError, convert
from msense.data import Dataset
from msense.study import costs, progress
from msense.study import stress as stressing
from msense.study.choice import Chooser
from msense.study.fitting import Change, Prepared
from msense.study.folds import Folds, split
from msense.study.interval import accuracy_interval
from msense.study.report import Report
from msense.targets.device import read_processor


@dataclass(frozen=True)
class Validated:
    pipelines: list[Pipeline]  # per fold
    predictions: NDArray[Any]  # each by the pipeline that did not see it
    stressed: dict[str, NDArray[Any]]  # the same for changed clips


@dataclass(frozen=True)
class _Fold:
    prepared: Prepared
    test: NDArray[np.bool_]
    stressed: dict[str, NDArray[Any]]  # the features of changed clips

    def run(self, y: NDArray[Any]) -> tuple[Pipeline, list[Any]]:
        fitted = self.prepared.fit(y, np.flatnonzero(~self.test))
        versions = self.prepared.X, *self.stressed.values()
        return self.prepared.whole(fitted), [fitted.predict(X[self.test]) for X in versions]


def _plan(chooser: Chooser, model: Any, folds: Folds, changes: dict[str, Change]) -> list[_Fold]:
    plan = []
    for test in (folds.test_fold == fold for fold in range(folds.count)):
        prepared = chooser.prepare(model, np.flatnonzero(~test))
        features = partial(chooser.preparer.features, prepared.front)
        plan.append(_Fold(prepared, test, {key: features(key, changes[key]) for key in changes}))
    return plan


def _cross_validate(
    name: str, plan: list[_Fold], y: NDArray[Any], n_jobs: int | None, shown: bool
) -> Validated:
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    pipelines = []
    predictions = np.empty((1 + len(plan[0].stressed), len(y)), y.dtype)
    with progress.step(f"Training {name}", len(plan), shown=shown) as advance:
        results = parallel(delayed(fold.run)(y) for fold in plan)
        for (pipeline, predicted), fold in zip(results, plan, strict=True):
            pipelines.append(pipeline)
            predictions[:, fold.test] = predicted
            advance()
    return Validated(
        pipelines, predictions[0], dict(zip(plan[0].stressed, predictions[1:], strict=True))
    )


def _scores(y: NDArray[Any], predictions: NDArray[Any], folds: Folds) -> dict[str, float]:
    low, high = accuracy_interval(predictions == y, folds.units)
    return {
        "accuracy": float(np.mean(predictions == y)),
        "accuracy_low": low,
        "accuracy_high": high,
        "macro_f1": float(f1_score(y, predictions, average="macro", zero_division=0)),
    }


@dataclass
class _Study:
    """Gathers the rows of a report."""

    data: Dataset
    folds: Folds
    sample: NDArray[np.intp]
    shown: bool
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    def rows(self, name: str, validated: Validated, targets: Sequence[str]) -> list[dict[str, Any]]:
        scores = _scores(self.data.y, validated.predictions, self.folds)
        for change, predictions in validated.stressed.items():
            scores[f"{change}_loss"] = scores["accuracy"] - float(
                np.mean(predictions == self.data.y)
            )
        on_cpu = {"model": name, **scores}
        try:
            models = [convert(pipeline) for pipeline in validated.pipelines]
        except UnsupportedError as error:
            if list(targets) != ["cpu"]:
                raise UnsupportedError(f"{name} can run only on the cpu target: {error}") from None
            self.notes.append(f"{name} was timed in Python and has no sizes: {error}.")
            timing = costs.time_in_python(validated.pipelines[0], self.data.X, self.sample)
            return [on_cpu | {"target": "cpu", "accuracy_target": "cpu"} | timing]

        sampled_folds = self.folds.test_fold[self.sample]
        trials = [
            costs.Trial(models[fold], self.sample[sampled_folds == fold])
            for fold in np.unique(sampled_folds)
        ]
        sizes = {"model_bytes": max(model.nbytes for model in models), "bytes_kind": "counted"}
        rows = []
        for target in targets:
            try:
                rows.append(on_cpu | sizes | self._on(target, name, trials, validated))
            except (all_targets.TooBigError, costs.UnsuitedError) as error:
                self.refusals.append(f"{name} is {error}.")
        return rows

    def _on(
        self, target: str, name: str, trials: list[costs.Trial], validated: Validated
    ) -> dict[str, Any]:
        title = f"Running {name} on {target}"
        with progress.step(title, len(self.sample), shown=self.shown) as advance:
            measured = costs.measure(trials, self.data.X, target, advance)
        predictions = np.array([measured.predictions[index] for index in self.sample])
        row: dict[str, Any] = {
            "target": target,
            "accuracy_target": "cpu",
            "stages": measured.stages,
        }
        if len(self.sample) == len(self.data):
            row |= {"accuracy_target": target, **_scores(self.data.y, predictions, self.folds)}
        agreement = float(np.mean(predictions == validated.predictions[self.sample]))
        return row | measured.columns | {"agreement": agreement, "sample_size": len(self.sample)}


def _method_notes(data: Dataset, sample: NDArray[np.intp], targets: Sequence[str]) -> list[str]:
    length = np.mean([len(data.X[index]) for index in sample]) / (data.rate or 1)
    each = f"one clip of {length:.2f} s on average" if data.rate else "one example"
    notes = [f"Costs are for {each}, from input to label, over {len(sample)} of {len(data)}."]
    if len(sample) < len(data) and set(targets) != {"cpu"}:
        notes.append("Accuracy is the CPU's; agreement is the share of those with the CPU's label.")
    if "opencl" in targets and data.rate:
        notes.append("Front ends do not run on opencl, so its costs include theirs on the CPU.")
    for target in targets:
        if name := all_targets.find(target).processor:
            processor = read_processor(name)
            notes.append(f"Modelled for {target} ({processor.device}): {processor.method}.")
        else:
            notes.append(f"Times on {target} are measured there, and leave out the link.")
    return notes


def compare(
    models: Mapping[str, Any],
    data: Dataset,
    targets: Sequence[str] = ("cpu",),
    *,
    folds: int = 5,
    sample: int | None = 10,
    stress: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    show_progress: bool = True,
) -> Report:
    """Cross-validates each model with the groups kept apart, and runs it on each target.

    Args:
        models: pipelines or classifiers by name. They are cloned, and never fitted themselves.
        sample: how many examples each target runs, or None for all of them.
        stress: also give the accuracy lost to gain, noise and padding of the test clips.
        seed: for that noise, and for dealing recordings into folds where there are no groups.
        n_jobs: folds trained at once, through joblib. It never changes a result.
    """
    given = [targets] if isinstance(targets, str) else targets
    targets = list(dict.fromkeys(all_targets.find(target).name for target in given))
    if not isinstance(models, Mapping) or not models or not targets:
        raise ValueError("models must map at least one name to a pipeline, and targets name one")
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be an msense.Dataset, not {type(data).__name__}")
    if sample is not None and sample < 1:
        raise ValueError(f"sample must be at least 1, or None for all examples, not {sample}")
    for target in targets:
        all_targets.find(target).require()
    assigned = split(data, folds, seed)

    changes = stressing.stresses(data, seed) if stress else {}

    chooser = Chooser(data, seed)
    with progress.step("Computing features", shown=show_progress):
        plans = {name: _plan(chooser, model, assigned, changes) for name, model in models.items()}
    validated = {
        name: _cross_validate(name, plan, data.y, n_jobs, show_progress)
        for name, plan in plans.items()
    }
    for target in set(targets) - {"cpu"}:
        with progress.step(f"Preparing {target}", shown=show_progress):
            all_targets.prepare(target)

    chosen = costs.spread(len(data), sample)
    study = _Study(data, assigned, chosen, show_progress)
    rows = [row for name in models for row in study.rows(name, validated[name], targets)]
    if not rows:
        raise MemoryError(" ".join(study.refusals))
    used = list(dict.fromkeys(row["target"] for row in rows))
    notes = [*study.refusals, *data.notes, *chooser.notes(), *assigned.notes]
    notes += [*_method_notes(data, chosen, used), *[stressing.NOTE] * stress, *study.notes]
    classes = np.unique(data.y)
    confusions = {
        name: pd.DataFrame(
            confusion_matrix(data.y, result.predictions, labels=classes), classes, classes
        )
        for name, result in validated.items()
    }
    return Report(rows, confusions, notes)

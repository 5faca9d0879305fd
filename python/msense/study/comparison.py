"""Cross-validating pipelines, then running their models on each target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count, effective_n_jobs
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.pipeline import Pipeline

from msense import targets as all_targets
from msense.conversion import UnsupportedError, convert
from msense.data import Dataset
from msense.display import progress
from msense.files import PathLike
from msense.study import costs
from msense.study import stress as stressing
from msense.study.cache import Cache
from msense.study.choice import Chooser
from msense.study.extraction import Change, on_threads
from msense.study.fitting import Prepared, Preparer, fit_all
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

    def predict(self, fitted: Pipeline) -> list[Any]:
        return [fitted.predict(X[self.test]) for X in (self.prepared.X, *self.stressed.values())]


def _plan(
    chooser: Chooser, models: Mapping[str, Any], changes: dict[str, Change], test: NDArray[np.bool_]
) -> list[_Fold]:
    """One fold of each model."""
    plan = []
    for model in models.values():
        prepared = chooser.prepare(model, np.flatnonzero(~test))
        features = partial(chooser.preparer.features, prepared.front)
        plan.append(_Fold(prepared, test, {key: features(key, changes[key]) for key in changes}))
    return plan


def _train(folds: list[_Fold], y: NDArray[Any], n_jobs: int | None, shown: bool) -> list[Pipeline]:
    """All models' folds are one pool of jobs, so that no worker waits for a model's last fold."""
    jobs = [(fold.prepared, np.flatnonzero(~fold.test)) for fold in folds]
    fitted = {}
    with progress.step("Training", len(jobs), shown=shown) as advance:
        for number, pipeline in fit_all(jobs, y, n_jobs):
            fitted[number] = pipeline
            advance()
    return [fitted[number] for number in range(len(jobs))]


def _cross_validate(
    plans: dict[str, list[_Fold]], y: NDArray[Any], n_jobs: int | None, shown: bool
) -> dict[str, Validated]:
    folds = [fold for plan in plans.values() for fold in plan]
    fitted = _train(folds, y, n_jobs, shown)
    pairs = zip(folds, fitted, strict=True)
    predicted = on_threads(_local_threads(n_jobs), lambda pair: pair[0].predict(pair[1]), pairs)
    results = zip(fitted, predicted, strict=True)
    validated = {}
    for name, plan in plans.items():
        pipelines = []
        predictions = np.empty((1 + len(plan[0].stressed), len(y)), y.dtype)
        for fold in plan:
            pipeline, predictions[:, fold.test] = next(results)
            pipelines.append(fold.prepared.whole(pipeline))
        stressed = dict(zip(plan[0].stressed, predictions[1:], strict=True))
        validated[name] = Validated(pipelines, predictions[0], stressed)
    return validated


def _local_threads(n_jobs: int | None) -> int:
    """For the work that stays in this process, however large a cluster is."""
    return int(min(effective_n_jobs(n_jobs), cpu_count()))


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
    cache: PathLike | None = None,
    show_progress: bool = True,
) -> Report:
    """Cross-validates each model with the groups kept apart, and runs it on each target.

    Args:
        models: pipelines or classifiers by name. They are cloned, and never fitted themselves.
        sample: how many examples each target runs, or None for all of them.
        stress: also give the accuracy lost to gain, noise and padding of the test clips.
        seed: for that noise, and for dealing recordings into folds where there are no groups.
        n_jobs: folds trained at once, on threads or on the backend that `joblib.parallel_config`
            names. -1 means one for each core, but as few as two threads where each needs much
            memory. It never changes a result.
        cache: a folder that keeps each trained fold as a pickle, for later calls to use.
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

    kept, threads = Cache(cache), _local_threads(n_jobs)
    chooser = Chooser(data, seed)
    chooser.preparer = Preparer(data, kept, threads)
    with progress.step("Computing features", shown=show_progress):
        tests = (assigned.test_fold == fold for fold in range(assigned.count))
        by_fold = on_threads(threads, partial(_plan, chooser, models, changes), tests)
    plans = {name: [plan[i] for plan in by_fold] for i, name in enumerate(models)}
    validated = _cross_validate(plans, data.y, n_jobs, show_progress)
    for target in set(targets) - {"cpu"}:
        with progress.step(f"Preparing {target}", shown=show_progress):
            all_targets.prepare(target)

    chosen = costs.spread(len(data), sample)
    study = _Study(data, assigned, chosen, show_progress)
    rows = [row for name in models for row in study.rows(name, validated[name], targets)]
    if not rows:
        raise MemoryError(" ".join(study.refusals))
    used = list(dict.fromkeys(row["target"] for row in rows))
    notes = [*study.refusals, *data.notes, *chooser.notes(), *assigned.notes, *kept.notes()]
    notes += [*_method_notes(data, chosen, used), *[stressing.NOTE] * stress, *study.notes]
    classes = np.unique(data.y)
    confusions = {
        name: pd.DataFrame(
            confusion_matrix(data.y, result.predictions, labels=classes), classes, classes
        )
        for name, result in validated.items()
    }
    return Report(rows, confusions, notes)

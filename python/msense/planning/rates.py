"""Fitting the rates that turn operation counts into time, as cDeepArch does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from msense import _native as native
from msense import targets
from msense.model import Model
from msense.planning.apps import App, Numbers, Work
from msense.planning.timing import IS_OPERATION, predicted_ms, profiled_ticks
from msense.settings import positive
from msense.targets.device import ANY_KIND, Rates

# Fewer measurements cannot tell the terms apart, so they give one rate for all operations.
_ENOUGH = native.TERM_COUNT + 1
_ROUNDS = 5


def _work(model: Model | App) -> Work:
    return Work(model if isinstance(model, App) else App(model))


@dataclass(frozen=True)
class FittedRates:
    rates: Rates
    error: float  # the mean relative error on the models that they were fitted to

    def predict(self, model: Model | App) -> float:
        """The milliseconds of one inference."""
        return float(predicted_ms(_work(model), self.rates).sum())

    def to_toml(self, site: str) -> str:
        """A table to add to a device's profile."""
        lines = [
            f"[sites.{site}.rates]  # fitted, with a mean error of {self.error:.0%}",
            "# ms for each of the terms that docs/planning.md lists",
            *(f"{k} = [{', '.join(f'{r:.5g}' for r in rates)}]" for k, rates in self.rates.items()),
        ]
        return "\n".join(lines) + "\n"


def _fit(terms: Numbers, ms: Numbers) -> Numbers:
    basis = np.eye(native.TERM_COUNT) if len(ms) >= _ENOUGH else IS_OPERATION[:, np.newaxis]
    rates = np.empty(basis.shape[1], np.float32)
    native.fit_rates(terms @ basis, ms, rates)
    return basis @ rates


def _stage_ms(works: Sequence[Work], target: targets.Target) -> list[Numbers]:
    """A clock's least time in several rounds counts, so that a busy moment spoils none."""
    first = [profiled_ticks(work, target) for work in works]
    ticks = [each for each, _ in first]
    unit = first[0][1].unit
    for _ in range(_ROUNDS - 1 if unit == "ns" else 0):
        ticks = [
            np.fmin(t, profiled_ticks(w, target)[0]) for t, w in zip(ticks, works, strict=True)
        ]
    return [each * target.cost(1, unit)[0] for each in ticks]


def _by_kind(works: Sequence[Work], stage_ms: Sequence[Numbers]) -> dict[str, Numbers]:
    ms = np.concatenate(stage_ms)
    ran = ms > 0
    terms, ms = np.concatenate([work.terms for work in works])[ran], ms[ran]
    kinds = np.array([stage.kind for work in works for stage in work.model.stages])[ran]
    own = {
        kind: _fit(terms[kinds == kind], ms[kinds == kind])
        for kind in dict.fromkeys(kinds.tolist())
    }
    return {ANY_KIND: _fit(terms, ms), **own}


def fit_rates(
    models: Sequence[Model | App],
    measured_ms: Sequence[float] | None = None,
    *,
    target: targets.TargetLike = "cpu",
) -> FittedRates:
    """Rates that predict the time of models like these, for `Device.with_site` or a profile.

    Args:
        measured_ms: the time of one inference of each model, as you measured it. Without it, each
            stage is timed on `target`, and each kind of stage gets rates of its own.
    """
    works = [_work(model) for model in models]
    if not works:
        raise ValueError("models must hold something to fit to")
    if measured_ms is None:
        stage_ms = _stage_ms(works, targets.find(target))
        totals = np.array([np.nansum(ms) for ms in stage_ms])
        fitted = _by_kind(works, stage_ms)
    else:
        if len(measured_ms) != len(works):
            raise ValueError(f"{len(works)} models have {len(measured_ms)} measurements")
        totals = np.array([positive(f"measured_ms[{i}]", ms) for i, ms in enumerate(measured_ms)])
        fitted = {ANY_KIND: _fit(np.array([work.terms.sum(axis=0) for work in works]), totals)}
    rates = {kind: tuple(each.tolist()) for kind, each in fitted.items()}
    predicted = np.array([predicted_ms(work, rates).sum() for work in works])
    return FittedRates(rates, float(np.mean(np.abs(predicted / totals - 1))))

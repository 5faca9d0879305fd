"""How long each stage of an inference takes on a site."""

from dataclasses import dataclass

import numpy as np

from msense import _native as native
from msense import targets
from msense.planning.apps import Numbers, Work
from msense.targets.device import ANY_KIND, Rates, Site

# 1 for the terms that are operations. Stages that only move numbers report none, so each number
# that is written counts as one.
IS_OPERATION = np.isin(
    range(native.TERM_COUNT), [native.TERM_PRODUCTS, native.TERM_OPERATIONS, native.TERM_WRITTEN]
).astype(np.float64)

_MOST_COUNTED_CLIPS = 3


@dataclass(frozen=True)
class Timing:
    ms: Numbers  # per stage; infinite where it cannot run
    basis: str  # "fitted", "counted", "measured" or "estimated"


def predicted_ms(work: Work, rates: Rates) -> Numbers:
    per_stage = [rates.get(stage.kind, rates[ANY_KIND]) for stage in work.model.stages]
    return np.asarray((work.terms * per_stage).sum(axis=1))


def operations(work: Work) -> Numbers:
    return work.terms @ IS_OPERATION


def profiled_ticks(work: Work, target: targets.TargetLike) -> tuple[Numbers, str, str]:
    """Each stage's ticks, or NaN if the few clips that are run do not reach it; the unit; the kind."""
    chosen = np.linspace(0, len(work.clips) - 1, _MOST_COUNTED_CLIPS).astype(int)
    clips = [work.clips[index] for index in np.unique(chosen)]
    with work.model.on(target) as model:
        profile = model._engine.profile(clips)
    read = work.count(clips)[0][:, native.TERM_READ]
    ticks_per_number = profile.ticks.sum(axis=0) / np.where(read > 0, read, np.nan)
    return ticks_per_number * work.terms[:, native.TERM_READ], profile.unit, profile.kind


def _can_count(processor: str) -> bool:
    """Only a target of the processor's own name counts in its ticks."""
    target = targets.TARGETS.get(processor)
    return target is not None and processor != "opencl" and target.remedy() is None


def time_on(site: Site, work: Work, count: bool) -> Timing:
    processor = site.processor
    ticks, basis = operations(work) * processor.ticks_per_operation, "estimated"
    if count and not site.rates and _can_count(processor.name):
        try:
            counted, _, basis = profiled_ticks(work, processor.name)
            ticks = np.where(np.isnan(counted), ticks, counted)
        except MemoryError:  # the whole does not fit there, though a part may
            pass
    ms = ticks * processor.cost(1)[0]
    if site.rates:
        ms, basis = predicted_ms(work, site.rates), "fitted"
    if site.target == "opencl":
        runs = [native.opencl_runs(work.model.handle, stage) for stage in range(len(ms))]
        ms = np.where(runs, ms, np.inf)
    return Timing(ms, basis)

"""How long each stage of an inference takes on a site."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from msense import _native as native
from msense import targets
from msense.engine import Profile
from msense.model import Model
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
    obstacle: str  # what to say ahead of the kind of such a stage


def predicted_ms(work: Work, rates: Rates) -> Numbers:
    per_stage = [rates.get(stage.kind, rates[ANY_KIND]) for stage in work.model.stages]
    return np.asarray((work.terms * per_stage).sum(axis=1))


def operations(work: Work) -> Numbers:
    return work.terms @ IS_OPERATION


def profiled_ticks(
    work: Work, target: targets.Target, stages: int | None = None
) -> tuple[Numbers, Profile]:
    """Those of the first so many stages, or NaN for one that the few clips run do not reach."""
    chosen = np.linspace(0, len(work.clips) - 1, _MOST_COUNTED_CLIPS).astype(int)
    clips = [work.clips[index] for index in np.unique(chosen)]
    handle = native.cut_model(work.model.handle, 0, stages) if stages else work.model.handle
    with Model(handle).on(target) as model:
        profile = model._engine.profile(clips)
    read = work.count(clips)[0][:stages, native.TERM_READ]
    ticks_per_number = profile.ticks.sum(axis=0)[:stages] / np.where(read > 0, read, np.nan)
    return ticks_per_number * work.terms[:stages, native.TERM_READ], profile


def _counter(site: Site) -> targets.Target | None:
    """The site's target, or else its processor's, if that is ready and has the right ticks."""
    for target in targets.find(site.target), targets.TARGETS.get(site.processor.name):
        if target and target.processor == site.processor.name != "opencl" and not target.remedy():
            return target
    return None


def _counted(target: targets.Target, work: Work, estimated: Numbers) -> tuple[Numbers, str]:
    """Stages after the last that fits in the target's RAM and flash take for ever."""
    ticks = np.full(len(estimated), np.inf)
    for stages in range(len(estimated), 0, -1):
        with suppress(MemoryError):
            counted, profile = profiled_ticks(work, target, stages)
            ticks[:stages] = np.where(np.isnan(counted), estimated[:stages], counted)
            return ticks, profile.kind
    return ticks, "counted"


def time_on(site: Site, work: Work, count: bool) -> Timing:
    if site.rates:
        ms, basis = predicted_ms(work, site.rates), "fitted"
    else:
        ticks, basis = operations(work) * site.processor.ticks_per_operation, "estimated"
        if count and (target := _counter(site)):
            ticks, basis = _counted(target, work, ticks)
        ms = ticks * site.processor.cost(1)[0]
    if site.target != "opencl":
        return Timing(ms, basis, "no room for")
    runs = [native.opencl_runs(work.model.handle, stage) for stage in range(len(ms))]
    return Timing(np.where(runs, ms, np.inf), basis, "cannot run")

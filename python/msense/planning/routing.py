"""Finding the routes of a setting, and what a choice of routes costs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from msense.offloading.placed import after_windows, for_each_stage
from msense.planning.setting import Setting
from msense.planning.solvers import Problem, Workload
from msense.settings import one_of, positive


@dataclass(frozen=True)
class Route:
    """One placement of an app, and the share of its inferences that take it."""

    sites: tuple[str, ...]  # for each stage
    share: float


Routes = dict[str, list[Route]]  # by app


def all_on(setting: Setting, site: str) -> Routes:
    return {
        app: [Route((site,) * len(setting.works[app].model.stages), 1)] for app in setting.intervals
    }


def _route(setting: Setting, places: Any, share: float) -> Route:
    return Route(tuple(setting.names[place] for place in places), share)


def by_hand(
    setting: Setting, app: str, placements: Sequence[Mapping[Any, str]], weights: Sequence[float]
) -> list[Route]:
    if len(weights) != len(placements):
        raise ValueError(f"there are {len(weights)} weights for {len(placements)} placement(s)")
    model, shares = setting.works[app].model, defaultdict[tuple[str, ...], float](float)
    for placement, weight in zip(placements, weights, strict=True):
        for site in placement.values():
            one_of("a site in placements", site, setting.names)
        sites = tuple(for_each_stage(model, "placements", placement, setting.home))
        if weight != 0:
            shares[sites] += positive("weights", weight)
    if not shares:
        raise ValueError("weights must give some placement a share")
    if len({sites[: after_windows(model)] for sites in shares}) > 1:
        raise ValueError("placements must agree up to the stage that cuts sliding windows")
    routes = (Route(sites, weight / sum(map(float, weights))) for sites, weight in shares.items())
    return sorted(routes, key=lambda route: -route.share)


def by_maui(setting: Setting) -> tuple[Routes, bool]:
    """For one app, and whether they are proven to be the best."""
    (app,) = setting.intervals
    problem = setting.problem(app)
    places, proven = problem._replace(limit_ms=min(problem.limit_ms, setting.period_ms)).solve()
    return {app: [_route(setting, places, 1)]}, proven


def _shared_problem(setting: Setting, app: str) -> Problem:
    """Narrowed, so that any mix of the apps' ways fits in memory and can be deployed."""
    problem = setting.problem(app)
    model = setting.works[app].model
    nbytes = {name: setting.works[name].model.nbytes for name in setting.intervals}
    for site in problem.sites:
        site.memory *= nbytes[app] / sum(nbytes.values())
    if setting.jobs(app) > 1:  # a stream can be dealt out only after its windows have been cut
        problem.stages["ms"][: after_windows(model), 1:] = math.inf
    return problem


def workload_of(setting: Setting) -> tuple[Workload, list[Any]]:
    """What LEO is given, and the placement of each way."""
    all_ways, placements = [], []
    for number, app in enumerate(setting.intervals):
        ways, places = _shared_problem(setting, app).ways()
        if len(ways) == 0:
            raise ValueError(f"no placement of {app} fits and meets its limit")
        ways["app"] = number
        for cost in "mj", "busy_ms":
            ways[cost] *= setting.inferences(app) / setting.jobs(app)
        all_ways.append(ways)
        placements += list(places)
    workload = Workload(
        np.concatenate(all_ways),
        np.array([setting.jobs(app) for app in setting.intervals], np.uint32),
        np.array(setting.capacity_ms, np.float32),
        np.array([site.wake.mj for site in setting.sites()], np.float32),
    )
    return workload, placements


def by_leo(setting: Setting) -> Routes:
    workload, placements = workload_of(setting)
    counts = workload.schedule()
    apps = list(setting.intervals)
    routes: Routes = {app: [] for app in apps}
    for index in sorted(np.flatnonzero(counts), key=lambda index: -counts[index]):
        app = apps[workload.ways["app"][index]]
        routes[app].append(
            _route(setting, placements[index], int(counts[index]) / setting.jobs(app))
        )
    return routes


@dataclass(frozen=True)
class Outcome:
    latency_ms: float  # of the slowest inference
    site_mj: dict[str, float]  # in a period, with waking
    load: dict[str, float]  # the share of a period for which each site is busy
    obstacle: str  # what keeps it from working, if anything


def outcome_of(setting: Setting, routes: Routes) -> Outcome:
    names, sites = setting.names, setting.sites()
    mj, ms, memory, jobs = np.zeros((4, len(names)))
    latency_ms, obstacles = 0.0, []
    for app, own in routes.items():
        problem, stages = setting.problem(app), setting.works[app].model.stages
        held = np.zeros((len(stages), len(names)), bool)
        for route in own:
            places = [names.index(site) for site in route.sites]
            held[range(len(stages)), places] = True
            estimate = problem.estimate(places)
            if estimate.ms == math.inf:
                stage = int(np.argmax(problem.stages["ms"][range(len(stages)), places]))
                obstacle = setting.timings[app][route.sites[stage]].obstacle
                return Outcome(math.nan, {}, {}, f"{obstacle} {stages[stage].kind}")
            mj += route.share * setting.inferences(app) * estimate.site_mj[: len(names)]
            ms += route.share * setting.inferences(app) * estimate.site_ms[: len(names)]
            jobs += route.share * setting.jobs(app) * (estimate.awake >> np.arange(len(names)) & 1)
            latency_ms = max(latency_ms, estimate.ms)
            obstacles += ["too slow"] * (estimate.ms > problem.limit_ms)
        memory += problem.stages["memory"] @ held
    for number, site in enumerate(sites):
        if wakes := min(jobs[number], 1):  # below 1 only by hand
            mj[number] += wakes * setting.sites(wakes)[number].wake.mj
        obstacles += ["overloaded"] * bool(ms[number] > setting.capacity_ms[number] * (1 + 1e-5))
        obstacles += ["too big"] * bool(memory[number] > site.memory)
    return Outcome(
        latency_ms,
        dict(zip(names, mj.tolist(), strict=True)),
        dict(zip(names, (ms / setting.period_ms).tolist(), strict=True)),
        ", ".join(dict.fromkeys(obstacles)),
    )

"""Random planning problems, and SciPy's `milp` as an exact solver of them."""

import math
from pathlib import Path

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from msense.planning.setting import sites_of
from msense.planning.solvers import DEMAND, WAY, Problem, Workload
from msense.targets import run_program
from msense.targets.device import read_device, read_link
from msense.targets.toolchain import SOURCES

PERIOD_MS = 1000


def spread(rng: np.random.Generator, low: float, high: float, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def phone_sites(rng: np.random.Generator) -> list:
    """DSP, CPU, GPU and cloud."""
    link = read_link(str(rng.choice(["wifi", "wifi", "3g", "lte"])))
    return sites_of(read_device(), "dsp", link, PERIOD_MS)


def random_app(rng: np.random.Generator, sites: list, stages: int, dsp_ms: float) -> Problem:
    """Mostly a chain, whose values shrink on the whole, and which takes that long on the DSP."""
    demands = np.zeros(stages, DEMAND)
    demands["input"] = np.arange(stages)
    skips = rng.random(stages) < 0.15
    demands["second_input"] = np.where(skips, rng.integers(demands["input"] + 1), demands["input"])
    demands["delivered"][-1] = True
    input_bytes = dsp_ms * spread(rng, 10, 1000)
    demands["bytes"] = input_bytes * np.cumprod(spread(rng, 0.1, 2, stages))
    on_dsp = dsp_ms * rng.dirichlet(np.full(stages, 0.7))
    speeds = [(1, 1), (2, 12), (10, 80), (30, 100)]
    for site in range(len(sites)):
        demands["ms"][:, site] = on_dsp / spread(rng, *speeds[site], stages)
    demands["ms"][: rng.integers(stages), 2] = math.inf  # the GPU has no front ends
    return Problem(sites, demands, input_bytes, PERIOD_MS)


def phone_workload(seed: int, apps: int = 10) -> Workload:
    """Apps that would take the DSP from half a period to thirty, with up to 100 jobs each."""
    rng = np.random.default_rng(seed)
    sites = phone_sites(rng)
    jobs = rng.choice([1, 1, 1, 2, 2, 3, 4, 5, 10, 30, 100], apps).astype(np.uint32)
    demand_ms = PERIOD_MS * spread(rng, 0.5, 30) * rng.dirichlet(np.ones(apps))
    ways = []
    for app in range(apps):
        problem = random_app(rng, sites, rng.integers(3, 13), demand_ms[app] / jobs[app])
        ways.append(problem._replace(limit_ms=math.inf).ways()[0])
        ways[-1]["app"] = app
    capacity_ms = PERIOD_MS * rng.uniform(0.5, 1, len(sites))
    wake_mj = np.array([site.wake.mj for site in sites], np.float32)
    return Workload(np.concatenate(ways), jobs, capacity_ms.astype(np.float32), wake_mj)


def assignment_workload(seed: int, apps: int = 10) -> Workload:
    """As LEO's paper poses it: each job of each app's three stages goes to any one of four sites.

    Fast ways are dear, and all sites are nearly full, which makes such problems hard.
    """
    rng = np.random.default_rng(seed)
    tasks, sites = 3 * apps, 4
    jobs = np.repeat(rng.integers(1, 6, apps), 3).astype(np.uint32)
    ms = spread(rng, 1, 20, (tasks, 1)) * spread(rng, 0.5, 2, (tasks, sites))
    ways = np.zeros((tasks, sites), WAY)
    ways["app"] = np.arange(tasks)[:, np.newaxis]
    ways["awake"] = 1 << np.arange(sites)
    ways["busy_ms"][..., :sites] = ms[..., np.newaxis] * np.eye(sites)
    ways["mj"] = ms.mean(axis=1, keepdims=True) ** 2 / ms * spread(rng, 0.1, 3, sites)
    capacity_ms = (jobs @ ms) / sites * rng.uniform(0.9, 1.5, sites)
    wake_mj = rng.uniform(0, 0.1, sites) * (jobs @ ways["mj"].min(axis=1))
    return Workload(ways.ravel(), jobs, capacity_ms.astype(np.float32), wake_mj.astype(np.float32))


def _needs_awake(workload: Workload) -> np.ndarray:
    """Sites x ways."""
    return workload.ways["awake"] >> np.arange(len(workload.wake_mj))[:, np.newaxis] & 1


def energy_of(workload: Workload, counts: np.ndarray) -> float:
    """Of a schedule, which must give every job a way and overload no site."""
    ways, sites = workload.ways, len(workload.wake_mj)
    assert (counts >= 0).all()
    assert (np.bincount(ways["app"], counts, len(workload.jobs)) == workload.jobs).all()
    assert (counts @ ways["busy_ms"][:, :sites] <= workload.capacity_ms * (1 + 1e-5)).all()
    return float(counts @ ways["mj"] + workload.wake_mj @ (_needs_awake(workload) @ counts > 0))


def schedule_by_milp(workload: Workload, gap: float = 1e-4) -> np.ndarray | None:
    """The counts of least energy, to within that share, or None if no counts will do."""
    ways, sites, apps = workload.ways, len(workload.wake_mj), len(workload.jobs)
    of_app = (ways["app"] == np.arange(apps)[:, np.newaxis]).astype(float)
    # One row for each site and app is a much tighter formulation than one for each site.
    waking = (_needs_awake(workload)[:, np.newaxis] * of_app).reshape(sites * apps, -1)
    constraints = [
        LinearConstraint(np.c_[of_app, np.zeros((apps, sites))], workload.jobs, workload.jobs),
        LinearConstraint(
            np.c_[ways["busy_ms"][:, :sites].T, np.zeros((sites, sites))], ub=workload.capacity_ms
        ),
        LinearConstraint(np.c_[waking, -np.kron(np.eye(sites), workload.jobs[:, None])], ub=0),
    ]
    result = milp(
        np.r_[ways["mj"], workload.wake_mj],
        constraints=constraints,
        integrality=1,
        bounds=Bounds(0, np.r_[workload.jobs[ways["app"]], np.ones(sites)]),
        options={"mip_rel_gap": gap},
    )
    return None if result.x is None else result.x[: len(ways)].round().astype(np.int32)


def call_cost(problem: Problem, site: int, first: int, end: int) -> tuple[float, float]:
    """The ms and mJ of those stages as one call, from the definition."""
    stages, where = problem.stages, problem.sites[site]
    size = np.r_[problem.input_bytes, stages["bytes"]]
    reads = [{int(stage["input"]), int(stage["second_input"])} for stage in stages]
    read_later = set().union(*reads[end:])
    sent = sum(size[value] for value in set().union(*reads[first:end]) if value <= first)
    kept = (v for v in range(first + 1, end + 1) if v in read_later or stages["delivered"][v - 1])
    received = sum(size[value] for value in kept)
    busy_ms = stages["ms"][first:end, site].sum()
    if busy_ms == math.inf:
        return math.inf, math.inf
    return (
        where.call.ms + busy_ms + sent * where.send.ms + received * where.receive.ms,
        where.call.mj
        + busy_ms * where.active_mw / 1000
        + sent * where.send.mj
        + received * where.receive.mj,
    )


def placement_as_milp(problem: Problem):
    """A call of `milp` that gives the least energy, with a variable for each call and each site."""
    count, sites = len(problem.stages), problem.sites
    calls = [
        (site, first, end, *cost)
        for site in range(len(sites))
        for first in range(count)
        for end in range(first + 1, count + 1)
        if (cost := call_cost(problem, site, first, end))[0] < math.inf
    ]
    site_of, first, end, ms, mj = np.array(calls).T
    stage, none = np.arange(count)[:, np.newaxis], np.zeros((count, len(sites)))
    holds, waking = (first <= stage) & (stage < end), np.eye(len(sites))
    constraints = [
        LinearConstraint(np.c_[holds, none], 1, 1),
        LinearConstraint(np.r_[ms, [site.wake.ms for site in sites]], ub=problem.limit_ms),
    ]
    for number, site in enumerate(sites):
        there = holds & (site_of == number)
        memory = np.r_[problem.stages["memory"] @ there, none[0]]
        constraints += [
            LinearConstraint(np.c_[there, none - waking[number]], ub=0),
            LinearConstraint(np.r_[0 * ms, waking[number] - waking[site.via]], ub=0),
            LinearConstraint(memory, ub=site.memory),
        ]
    energies = np.r_[mj, [site.wake.mj for site in sites]]
    bounds = Bounds(np.r_[0 * ms, waking[0]], 1)
    options = {"mip_rel_gap": 1e-7}
    return lambda: (
        milp(energies, constraints=constraints, integrality=1, bounds=bounds, options=options).fun
    )


def tight_app(seed: int, stages: int) -> Problem:
    """An app whose limit lies between its fastest placement and its most frugal."""
    rng = np.random.default_rng(seed)
    problem = random_app(rng, phone_sites(rng), stages, spread(rng, 300, 3000))
    problem.stages["bytes"] = problem.input_bytes * spread(rng, 0.01, 2, stages)
    alone = [problem.estimate([site] * stages).ms for site in range(len(problem.sites))]
    return problem._replace(limit_ms=min(alone) + rng.uniform(0.1, 0.9) * (alone[0] - min(alone)))


def schedule_on(target: str, workloads: list[Workload]) -> list[tuple[int, np.ndarray | None]]:
    """The ticks that each takes on an emulated board, and its counts if a schedule was found."""
    library = SOURCES / "libmsense"
    sources = [library / "plan" / name for name in ("leo.c", "beam.c", "prices.c")]
    sources += [library / "base" / "error.c", Path(__file__).with_name("schedule.c")]
    arrays = (
        array
        for w in workloads
        for array in (np.array([len(w.ways), len(w.jobs), len(w.wake_mj)], np.uint32), *w)
    )
    given = b"".join(array.tobytes() for array in arrays)
    words = np.frombuffer(run_program(target, sources, given, library=False).output, np.int32)
    replies = np.split(words, np.cumsum([2 + len(w.ways) for w in workloads])[:-1])
    return [(int(reply[0]), None if reply[1] else reply[2:]) for reply in replies]

"""The planners beside SciPy's `milp` (HiGHS)."""

from collections.abc import Iterator

import numpy as np
from benchmarks import workloads
from benchmarks.speed.harness import Case, close_to

SEEDS = range(100, 105)


def maui(stages: int) -> Case:
    """`milp` is given its matrices ready made."""
    apps = [workloads.tight_app(seed, stages) for seed in SEEDS]
    exact = [workloads.placement_as_milp(app) for app in apps]
    return Case(
        f"MAUI, {len(apps)} apps of {stages} stages on 4 sites",
        10,
        lambda: np.array([app.estimate(app.solve()[0]).mj for app in apps]),
        {"milp": lambda: np.array([solve() for solve in exact])},
        close_to(1e-6),
        narrow=False,
    )


def leo(name: str, make, apps: int) -> Case:
    """`milp` may stop once it has proved that it is within 2%."""
    loads = [make(seed, apps) for seed in SEEDS]
    loads = [load for load in loads if workloads.schedule_by_milp(load, 0.02) is not None]

    def as_frugal(ours, theirs) -> None:
        for load, own, other in zip(loads, ours, theirs, strict=True):
            assert workloads.energy_of(load, own) <= 1.02 * workloads.energy_of(load, other)

    return Case(
        f"LEO, {len(loads)} {name} workloads of {apps} apps",
        10,
        lambda: [load.schedule() for load in loads],
        {"milp": lambda: [workloads.schedule_by_milp(load, 0.02) for load in loads]},
        as_frugal,
        narrow=False,
    )


def cases() -> Iterator[Case]:
    yield from map(maui, (10, 24))
    yield leo("phone", workloads.phone_workload, 10)
    yield leo("phone", workloads.phone_workload, 40)
    yield leo("assignment", workloads.assignment_workload, 10)

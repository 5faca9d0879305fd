"""How good the planner's predictions and schedules are.

python -m benchmarks.planning [latency] [schedules]
"""

import sys

import numpy as np
from benchmarks import workloads

import msense
from msense import _native as native
from msense import layers as L

CLASSES = 10


def _heading(*columns: str) -> None:
    print(f"| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def _size(rng: np.random.Generator, low: int, high: int) -> int:
    return round(float(workloads.spread(rng, low, high)))


def dense_network(rng: np.random.Generator):
    return (_size(rng, 24, 1640),), [
        L.Dense(_size(rng, 32, 512)) for _ in range(rng.integers(1, 5))
    ]


def _filters(rng: np.random.Generator) -> int:
    return 8 * _size(rng, 2, 12)


def image_network(rng: np.random.Generator):
    stack = []
    for _ in range(rng.integers(1, 4)):
        stack += [L.Conv2D(_filters(rng), int(rng.choice([3, 5]))), L.MaxPool()]
    return (_size(rng, 24, 64), _size(rng, 10, 40), 1), [*stack, L.Dense(_size(rng, 16, 64))]


def separable_network(rng: np.random.Generator):
    filters = _filters(rng)
    stack = [L.Conv2D(filters, (_size(rng, 3, 10), 4), stride=2)]
    stack += [L.Conv2D(None, 3), L.Conv2D(filters, 1)] * int(rng.integers(1, 5))
    return (_size(rng, 24, 100), _size(rng, 10, 40), 1), [*stack, L.GlobalAveragePool()]


def signal_network(rng: np.random.Generator):
    stack = [L.Conv1D(_filters(rng), _size(rng, 3, 9)) for _ in range(rng.integers(1, 4))]
    return (_size(rng, 50, 400), _size(rng, 3, 12)), [*stack, L.GlobalMaxPool()]


def recurrent_network(rng: np.random.Generator):
    cell = L.LSTM if rng.random() < 0.5 else L.GRU
    stack = [cell(_filters(rng), all_steps=True) for _ in range(rng.integers(2))]
    return (_size(rng, 20, 200), _size(rng, 3, 40)), [*stack, cell(_filters(rng))]


FAMILIES = {
    "dense": dense_network,
    "2-D convolutional": image_network,
    "depthwise separable": separable_network,
    "1-D convolutional": signal_network,
    "recurrent": recurrent_network,
}


def untrained(shape, stack) -> msense.Model:
    """With weights of zero, which take as long as any others."""
    builder = native.builder_new(int(np.prod(shape)), 0)
    L.add_all([*stack, L.Dense(CLASSES, "linear")], builder, shape)
    native.add_softmax(builder)
    return msense.Model(native.builder_finish(builder))


def measured_ms(models: list[msense.Model]) -> np.ndarray:
    """The least of several medians, taken in turn, so that a busy moment spoils none."""
    rows = [np.ones((1, model.width), np.float32) for model in models]
    rounds = [
        [m.profile(x).ticks.sum() for m, x in zip(models, rows, strict=True)] for _ in range(9)
    ]
    return np.min(rounds, axis=0) / 1e6


def latency(seed: int = 0, fitted_each: int = 12, unseen_each: int = 40) -> None:
    rng = np.random.default_rng(seed)
    fitted = [untrained(*make(rng)) for make in FAMILIES.values() for _ in range(fitted_each)]
    by_stage = msense.fit_rates(fitted)
    by_total = msense.fit_rates(fitted, list(measured_ms(fitted)))
    print(f"Measured with {msense.simd_levels()[0]} kernels; fitted to {len(fitted)} networks.\n")
    _heading("unseen networks", "us", "mean error", "within 20%", "worst", "mean, from totals")
    for name, make in FAMILIES.items():
        models = [untrained(*make(rng)) for _ in range(unseen_each)]
        ms = measured_ms(models)
        errors, rough = (
            np.abs([rates.predict(model) for model in models] / ms - 1)
            for rates in (by_stage, by_total)
        )
        print(
            f"| {len(models)} {name} | {1000 * ms.min():.1f} to {1000 * ms.max():,.0f} "
            f"| {errors.mean():.0%} | {(errors <= 0.2).sum()} | {errors.max():.0%} "
            f"| {rough.mean():.0%} |"
        )


def schedules() -> None:
    quality = "have a schedule", "none found", "within 2%", "mean excess", "worst"
    _heading("ten-app workloads", *quality, "median packets", "most", "over 5 million")
    for name, make, count in [
        ("phone", workloads.phone_workload, 500),
        ("assignment", workloads.assignment_workload, 50),
    ]:
        problems = [make(seed) for seed in range(count)]
        packets, found = zip(*workloads.schedule_on("hexagon-scalar", problems), strict=True)
        exact = [workloads.schedule_by_milp(problem) for problem in problems]
        possible = sum(counts is not None for counts in exact)
        excess = np.array(
            [
                workloads.energy_of(problem, ours) / workloads.energy_of(problem, best) - 1
                for problem, ours, best in zip(problems, found, exact, strict=True)
                if ours is not None
            ]
        )
        print(
            f"| {count} {name} | {possible} | {possible - len(excess)} | {(excess <= 0.02).sum()} "
            f"| {excess.mean():.2%} | {excess.max():.1%} | {np.median(packets):,.0f} "
            f"| {max(packets):,} | {sum(each > 5e6 for each in packets)} |"
        )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (latency, schedules)}
    for name in sys.argv[1:] or studies:
        studies[name]()
        print()

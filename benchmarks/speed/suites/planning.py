"""The planners beside SciPy's `milp` (HiGHS), and OpenCL beside the peers that run on the CPU."""

from collections.abc import Iterator

import numpy as np
from benchmarks import workloads
from benchmarks.speed import problems
from benchmarks.speed.harness import Case, close_to
from sklearn.mixture import GaussianMixture
from sklearn.neural_network import MLPClassifier

import msense
from msense.offloading import opencl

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
    )


def on_opencl() -> Iterator[Case]:
    from benchmarks.speed.inference import onnx_runtime

    frames = problems.frames(10_000, 32)
    mixture = GaussianMixture(128, covariance_type="diag", max_iter=3, random_state=0).fit(frames)
    X, y, rows, _ = problems.classification(3000, 224, 5)
    mlp = MLPClassifier((128, 128, 128), max_iter=5, random_state=0).fit(X, y)
    gmm_peers = mixture.score_samples, onnx_runtime(mixture, frames, 2, score_samples=True)
    dnn_peers = mlp.predict_proba, onnx_runtime(mlp, X, 1, zipmap=False)
    for name, source, peers, given in [
        ("GMM of 128 x 32", mixture, gmm_peers, frames[:500]),
        ("GMM of 128 x 32", mixture, gmm_peers, frames),
        ("DNN 224-128-128-128-5", mlp, dnn_peers, rows),
    ]:
        model = msense.convert(source).on("opencl")
        calls = [lambda call=call, given=given: call(given) for call in (model.run, *peers)]
        yield Case(
            f"OpenCL on {opencl.device_name()}: {name}, {len(given):,} rows",
            1,
            calls[0],
            dict(zip(["scikit-learn", "ONNX Runtime"], calls[1:], strict=True)),
            close_to(1e-4),
        )


def cases() -> Iterator[Case]:
    yield from map(maui, (10, 24))
    yield leo("phone", workloads.phone_workload, 10)
    yield leo("phone", workloads.phone_workload, 40)
    yield leo("assignment", workloads.assignment_workload, 10)
    if opencl.remedy() is None:
        yield from on_opencl()

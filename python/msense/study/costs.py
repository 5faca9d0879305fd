"""What a cross-validated model costs on a target."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense import _native as native
from msense.engine import Profile
from msense.model import Model
from msense.offloading import cut
from msense.targets import find, flash_bytes, peak_ram


@dataclass(frozen=True)
class Trial:
    """Examples, with the model that was trained without them."""

    model: Model
    examples: NDArray[np.intp]


@dataclass(frozen=True)
class Costs:
    columns: dict[str, Any]
    stages: list[dict[str, Any]]
    predictions: dict[int, Any]  # by example


def spread(total: int, count: int | None) -> NDArray[np.intp]:
    """`count` examples from evenly over the data set, or all of them."""
    if count is None or count >= total:
        return np.arange(total)
    return (2 * np.arange(count) + 1) * total // (2 * count)


class UnsuitedError(ValueError):
    """A target can run none of a model's classifier."""


def _first_for_gpu(model: Model) -> int:
    """The stages before this one are timed on the CPU."""
    first = len(model.stages)
    while first > 0 and native.opencl_runs(model.handle, first - 1):
        first -= 1
    if not any(stage.kind in ("dense", "gmm") for stage in model.stages[first:]):
        raise UnsuitedError(
            f"left out on opencl, which has no {model.stages[first - 1].kind} stage"
        )
    return first


@contextmanager
def _profiler(model: Model, target: str) -> Iterator[Callable[[Any], Profile]]:
    first = _first_for_gpu(model) if target == "opencl" else 0
    if first == 0:
        with model.on(target) as moved:
            yield moved.profile
        return
    head, tail = cut(model, first)

    def both(example: Any) -> Profile:
        before = head.profile(example)
        after = moved.profile(before.outputs[0] if moved.takes_rows else before.outputs)
        return replace(after, ticks=np.hstack([before.ticks, after.ticks]))

    with tail.on(target) as moved:
        yield both


def measure(
    trials: Sequence[Trial], X: NDArray[Any], target: str, advance: Callable[[], None]
) -> Costs:
    """Runs each example alone. Times are means for one example, and bytes the folds' largest."""
    profiles = []
    predictions = {}
    per_stage = Counter[tuple[int, str]]()  # folds may have chosen different stages
    for trial in trials:
        model = trial.model
        with _profiler(model, target) as profile_of:
            assert model.classes is not None
            for index in trial.examples:
                profiles.append(profile_of(X[index : index + 1]))
                predictions[int(index)] = model.classes[profiles[-1].outputs[0].argmax()]
                for number, stage in enumerate(model.stages):
                    per_stage[number, stage.kind] += int(profiles[-1].ticks[0, number])
                advance()

    unit, kind = profiles[0].unit, profiles[0].kind
    mean = per_stage.total() / len(profiles)
    chosen = find(target)
    ms, mj = chosen.cost(mean, unit)
    columns = {
        "working_bytes": max(profile.working_bytes for profile in profiles),
        "latency_ms": ms,
        "latency_kind": "measured" if kind == "measured" else "modelled",
        "energy_mj": mj,
        "energy_kind": None if mj is None else "modelled",
        "packets": round(mean) if unit == "packets" else None,
        "instructions": round(mean) if unit == "instructions" else None,
    }
    if chosen.board:
        columns["flash_bytes"] = max(flash_bytes(trial.model, chosen) for trial in trials)
        columns["ram_bytes"] = max(map(peak_ram, profiles))
    stages = [
        {"stage": stage, "cost": round(ticks / len(profiles)), "unit": unit, "kind": kind}
        for (_, stage), ticks in sorted(per_stage.items())
    ]
    return Costs(columns, stages, predictions)


def time_in_python(pipeline: Any, X: NDArray[Any], examples: NDArray[np.intp]) -> dict[str, Any]:
    """For a pipeline that has no msense model."""

    def seconds(index: int) -> float:
        start = time.perf_counter()
        pipeline.predict(X[index : index + 1])
        return time.perf_counter() - start

    times = [np.median([seconds(index) for _ in range(3)]) for index in examples]
    return {"latency_ms": 1000 * float(np.mean(times)), "latency_kind": "measured"}

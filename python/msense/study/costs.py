"""What a cross-validated model costs on a target."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense.model import Model
from msense.targets import find
from msense.targets.device import read_processor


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


def measure(
    trials: Sequence[Trial], X: NDArray[Any], target: str, advance: Callable[[], None]
) -> Costs:
    """Runs each example alone. Times are means for one example, and bytes the folds' largest."""
    profiles = []
    predictions = {}
    per_stage = Counter[tuple[int, str]]()  # folds may have chosen different stages
    for trial in trials:
        with trial.model.on(target) as model:
            assert model.classes is not None
            for index in trial.examples:
                profiles.append(model.profile(X[index : index + 1]))
                predictions[int(index)] = model.classes[profiles[-1].outputs[0].argmax()]
                for number, stage in enumerate(model.stages):
                    per_stage[number, stage.kind] += int(profiles[-1].ticks[0, number])
                advance()

    unit, kind = profiles[0].unit, profiles[0].kind
    mean = per_stage.total() / len(profiles)
    processor = read_processor(find(target).processor or "cpu")
    ms, mj = processor.cost(mean)
    columns = {
        "working_bytes": max(profile.working_bytes for profile in profiles),
        "latency_ms": ms,
        "latency_kind": "measured" if kind == "measured" else "modelled",
        "energy_mj": mj,
        "energy_kind": "modelled",
        "packets": round(mean) if unit == "packets" else None,
    }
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

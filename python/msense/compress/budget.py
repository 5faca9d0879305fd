"""What a model may take, and what it does."""

from dataclasses import dataclass
from typing import Any

from msense.model import Model
from msense.settings import positive
from msense.targets import TargetLike, find
from msense.targets.device import read_processor

_CLOCK_MARGIN = 1.05
_UNITS = {"model_bytes": "bytes", "working_bytes": "bytes of RAM", "latency_ms": "ms"}


def _amount(column: str, value: float) -> str:
    return f"{value:.3g} ms" if column == "latency_ms" else f"{value:,.0f} {_UNITS[column]}"


@dataclass(frozen=True)
class Budget:
    limits: dict[str, float]  # by column
    target: TargetLike
    example: Any  # the longest, alone in a batch

    @classmethod
    def of(cls, target: TargetLike, example: Any, **limits: float | None) -> "Budget":
        given = {
            column: positive(name, limits[name])
            for name, column in zip(limits, _UNITS, strict=True)
            if limits[name] is not None
        }
        if not given and find(target).ram is None:
            raise ValueError(
                f"give a budget: {', '.join(limits)}, or a target with limits of its own"
            )
        return cls(given, target, example)

    def measure(self, model: Model) -> dict[str, Any]:
        footprint = model.footprint(self.example, self.target)
        ms = footprint.cost / 1e6
        if footprint.kind == "counted":
            ms, _ = read_processor(find(self.target).processor or "").cost(footprint.cost)
        costs = {"model_bytes": model.nbytes, "working_bytes": footprint.ram, "latency_ms": ms}
        return costs | {
            "latency_kind": "measured" if footprint.kind == "measured" else "modelled",
            "refusal": footprint.refusal and str(footprint.refusal),
            "fits": self.overrun(costs) <= 1 and not footprint.refusal,
        }

    def fits(self, model: Model, surely: bool = False) -> bool:
        """Runs the model only if its size does not settle that. `surely` allows for noise."""
        if model.nbytes > self.limits.get("model_bytes", model.nbytes):
            return False
        if self.limits.keys() == {"model_bytes"} and find(self.target).ram is None:
            return True
        costs = self.measure(model)
        if surely and costs["latency_kind"] == "measured":
            costs["latency_ms"] *= _CLOCK_MARGIN
        return bool(costs["fits"]) and self.overrun(costs) <= 1

    def overrun(self, costs: dict[str, Any]) -> float:
        """The largest ratio of a cost to its limit."""
        return max((costs[column] / limit for column, limit in self.limits.items()), default=0)

    def excess(self, costs: dict[str, Any]) -> str:
        over = [
            f"it takes {_amount(column, costs[column])}, and the limit is {_amount(column, limit)}"
            for column, limit in self.limits.items()
            if costs[column] > limit
        ]
        return "; ".join(over or [costs["refusal"]])

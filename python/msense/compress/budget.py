"""What a model may take, and what it does."""

from dataclasses import dataclass
from typing import Any

from msense.model import Model
from msense.settings import positive
from msense.targets import TargetLike, find
from msense.targets.measuring import peak_ram, try_out

_CLOCK_MARGIN = 1.05
_COLUMNS = {"max_bytes": "model_bytes", "max_ram": "working_bytes", "max_latency_ms": "latency_ms"}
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
            _COLUMNS[name]: positive(name, limit)
            for name, limit in limits.items()
            if limit is not None
        }
        if not given and find(target).ram is None:
            raise ValueError(
                f"give a budget: {', '.join(_COLUMNS)}, or a target with limits of its own"
            )
        return cls(given, target, example)

    def measure(self, model: Model, slowest: Model | None = None) -> dict[str, Any]:
        """`slowest` is timed in its place, where the example is not the model's worst case."""
        target = find(self.target)
        profile, refusal = try_out(model, self.example, target)
        timed = profile if slowest is None else try_out(slowest, self.example, target)[0]
        ms, _ = target.cost(float(timed.ticks.sum(axis=1).mean()), timed.unit)
        costs = {"model_bytes": model.nbytes, "working_bytes": peak_ram(profile), "latency_ms": ms}
        return costs | {
            "latency_kind": "measured" if profile.kind == "measured" else "modelled",
            "refusal": refusal and str(refusal),
            "fits": self.overrun(costs) <= 1 and not refusal,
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

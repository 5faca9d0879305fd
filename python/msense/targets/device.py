"""Device profiles, which turn what was counted or timed into modelled time and energy."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from msense import _native as native
from msense.settings import configure

SNAPDRAGON_800 = Path(__file__).parent / "profiles" / "snapdragon-800.toml"


@dataclass(frozen=True)
class Processor:
    device: str
    ticks_per_second: float
    active_mw: float
    method: str

    def cost(self, ticks: float) -> tuple[float, float]:
        """Milliseconds and millijoules."""
        processor = configure(
            native.processor(), ticks_per_second=self.ticks_per_second, active_mw=self.active_mw
        )
        cost = native.cost_of(processor, ticks)
        return cost.ms, cost.mj


def read_processor(name: str, profile: Path = SNAPDRAGON_800) -> Processor:
    device = tomllib.loads(profile.read_text(encoding="utf-8"))
    return Processor(device["name"], **device[name])

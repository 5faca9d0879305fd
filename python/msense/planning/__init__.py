"""Choosing where stages run, for the least energy. docs/planning.md has the cost model."""

from msense.planning.apps import App
from msense.planning.planner import plan
from msense.planning.plans import Plan
from msense.planning.rates import FittedRates, fit_rates
from msense.planning.routing import Route
from msense.targets.device import read_device, read_link

__all__ = ["App", "FittedRates", "Plan", "Route", "fit_rates", "plan", "read_device", "read_link"]

"""Apps on a device behind a link, put into the planners' terms."""

import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from msense import _native as native
from msense.planning.apps import Work
from msense.planning.solvers import DEMAND, Problem
from msense.planning.timing import Timing, operations
from msense.settings import configure
from msense.targets.device import CLOUD, Device, Link, Site


def _cost(ms: float, mj: float) -> Any:
    return configure(native.cost(), ms=ms, mj=mj)


def _on_device(site: Site, home: bool) -> Any:
    mw = site.processor.active_mw
    made = configure(native.site(), active_mw=mw, memory=site.memory_bytes)
    if not home:
        ms_per_byte = 1e-3 / site.copy_mb_per_s
        made.send = made.receive = _cost(ms_per_byte, ms_per_byte * mw / 1000)
        made.wake, made.call = _cost(site.wake_ms, site.wake_mj), _cost(site.call_ms, site.call_mj)
    return made


def _behind(link: Link, interval_ms: float) -> Any:
    figures = {name: value for name, value in asdict(link).items() if hasattr(native.radio, name)}
    return native.radio_site(configure(native.radio(), **figures), interval_ms)


def _names(device: Device, home: str, link: Link | None) -> list[str]:
    return list(dict.fromkeys([home, *device.sites, *([CLOUD] if link else [])]))


def sites_of(device: Device, home: str, link: Link | None, period_ms: float) -> list[Any]:
    """Home, the device's other sites, and the cloud if there is a link."""
    names, sites = _names(device, home, link), []
    for name in names:
        if link and name == CLOUD:
            site, via = _behind(link, period_ms), device.link_via
        else:
            site = _on_device(device.sites[name], name == home)
            via = device.sites[name].via if name != home else ""
        site.via = names.index(via) if via else 0
        sites.append(site)
    return sites


@dataclass(frozen=True)
class Setting:
    works: dict[str, Work]
    timings: dict[str, dict[str, Timing]]  # by app, and then by site of the device
    device: Device
    home: str
    link: Link | None
    intervals: dict[str, float]  # seconds, of the apps that are running
    busy: dict[str, float] = field(default_factory=dict)  # the share of a site that others use
    period: float | None = None  # seconds, if it is longer than any interval

    @cached_property
    def names(self) -> list[str]:
        """Of the sites, in the planners' order."""
        return _names(self.device, self.home, self.link)

    @cached_property
    def period_ms(self) -> float:
        return 1000 * max(*self.intervals.values(), self.period or 0)

    @cached_property
    def capacity_ms(self) -> list[float]:
        return [self.period_ms * (1 - self.busy.get(name, 0)) for name in self.names]

    def inferences(self, app: str) -> float:
        """In a period, on average."""
        return self.period_ms / 1000 / self.intervals[app]

    def jobs(self, app: str) -> int:
        """The whole number that those are dealt out as."""
        return math.ceil(self.inferences(app) - 1e-6)

    def limit_ms(self, app: str) -> float:
        return self.works[app].app.limit_ms or self.period_ms

    def sites(self, wakes: float = 1) -> list[Any]:
        """If each is woken that often in a period."""
        return sites_of(self.device, self.home, self.link, self.period_ms / wakes)

    def problem(self, app: str) -> Problem:
        work = self.works[app]
        stages = np.zeros(len(work.model.stages), DEMAND)
        native.list_demands(work.model.handle, work.terms, stages)
        for number, name in enumerate(self.names):
            if self.link and name == CLOUD:
                ms = 1000 * operations(work) / self.link.server_operations_per_second
            else:
                ms = self.timings[app][name].ms
            stages["ms"][:, number] = ms
        return Problem(self.sites(), stages, work.input_bytes, self.limit_ms(app))

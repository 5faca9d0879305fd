"""Profiles of devices and links, which turn what was counted or timed into time and energy.

docs/planning.md explains the figures, and the files in `profiles` give their sources.
"""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from msense import _native as native
from msense.files import PathLike
from msense.settings import choose, configure, one_of
from msense.targets import figures
from msense.targets.figures import ABOVE_ZERO, from_table

CLOUD = "cloud"  # the site behind the link
ANY_KIND = "any"

# For each kind of stage, and for ANY_KIND other, the ms that each of its terms takes.
Rates = dict[str, tuple[float, ...]]


@dataclass(frozen=True)
class Processor:
    name: str
    device: str
    ticks_per_second: float = field(metadata=ABOVE_ZERO)
    active_mw: float
    ticks_per_operation: float = field(metadata=ABOVE_ZERO, default=1)
    method: str = "the figures in its profile"

    def __post_init__(self) -> None:
        figures.check_fields(self)

    def cost(self, ticks: float) -> tuple[float, float]:
        """Milliseconds and millijoules."""
        processor = configure(
            native.processor(), ticks_per_second=self.ticks_per_second, active_mw=self.active_mw
        )
        cost = native.cost_of(processor, float(ticks))
        return cost.ms, cost.mj


@dataclass(frozen=True)
class Site:
    processor: Processor
    target: str  # that runs its stages when a plan is deployed
    memory_bytes: float = math.inf
    wake_ms: float = 0
    wake_mj: float = 0
    call_ms: float = 0
    call_mj: float = 0
    copy_mb_per_s: float = field(metadata=ABOVE_ZERO, default=math.inf)
    via: str = ""
    rates: Rates = field(default_factory=dict)

    def __post_init__(self) -> None:
        figures.check_fields(self)
        for kind, rates in figures.table("rates", self.rates).items():
            if not isinstance(rates, list | tuple) or len(rates) != native.TERM_COUNT:
                raise ValueError(f"rates.{kind} must be a list of {native.TERM_COUNT} numbers")
            for rate in rates:
                figures.check_figure(f"each of rates.{kind}", rate)
        if self.rates and ANY_KIND not in self.rates:
            raise ValueError(f"rates lacks {ANY_KIND}, for the kinds that it does not name")


@dataclass(frozen=True)
class Device:
    name: str
    sites: dict[str, Site]  # the first is home
    processors: dict[str, Processor]
    battery_mwh: float = field(metadata=ABOVE_ZERO)
    idle_mw: float = 0
    link: str = "wifi"  # in a file, a path starts from that file's folder
    link_via: str = ""

    def __post_init__(self) -> None:
        figures.check_fields(self)
        if not 1 <= len(self.sites) < native.MAX_SITES or CLOUD in self.sites:
            raise ValueError(f"it needs 1 to {native.MAX_SITES - 1} sites, none named {CLOUD}")
        for number, (name, site) in enumerate(self.sites.items()):
            if site.via and site.via not in list(self.sites)[:number]:
                raise ValueError(f"[sites.{name}]: via must be an earlier site, not {site.via!r}")
        if self.link_via:
            one_of("link_via", self.link_via, self.sites)

    def with_site(self, name: str, **changes: Any) -> Self:
        """A copy in which a site has other figures, such as `rates` from `fit_rates`."""
        changed = replace(choose("site", name, self.sites), **changes)
        return replace(self, sites={**self.sites, name: changed})


@dataclass(frozen=True)
class Link:
    """Change a figure with `dataclasses.replace`."""

    name: str
    up_mbps: float = field(metadata=ABOVE_ZERO)
    down_mbps: float = field(metadata=ABOVE_ZERO)
    round_trip_ms: float
    base_mw: float
    server_operations_per_second: float = field(metadata=ABOVE_ZERO)
    up_mw_per_mbps: float = 0
    down_mw_per_mbps: float = 0
    wake_ms: float = 0
    wake_mw: float = 0
    tail_ms: float = 0
    tail_mw: float = 0

    def __post_init__(self) -> None:
        figures.check_fields(self)


def _site(name: str, values: Any, processors: dict[str, Processor]) -> Site:
    values = dict(figures.table(f"sites.{name}", values))
    processor = choose(f"[sites.{name}]: processor", values.pop("processor", None), processors)
    return from_table(
        Site, {"target": processor.name, **values}, f"sites.{name}", processor=processor
    )


def _device(folder: Path, values: dict[str, Any]) -> Device:
    link = values.get("link")
    if isinstance(link, str) and link.lower() not in figures.built_in("links"):
        values["link"] = str(figures.locate("links", folder / link))
    processors = {}
    for name, table in figures.table("processors", values.pop("processors", None)).items():
        where = f"processors.{name}"
        given = {"name": name, "device": str(values.get("name"))}
        processors[name] = from_table(Processor, figures.table(where, table), where, **given)
    tables = figures.table("sites", values.pop("sites", None))
    sites = {name: _site(name, table, processors) for name, table in tables.items()}
    return from_table(Device, values, sites=sites, processors=processors)


def read_device(device: PathLike = "snapdragon-800") -> Device:
    """A built-in profile, or a file like one."""
    path = figures.locate("devices", device)
    return figures.read_profile(path, partial(_device, path.parent))


def read_link(link: PathLike) -> Link:
    """`wifi`, `3g`, `lte`, `ble`, or a file like theirs."""
    return figures.read_profile(figures.locate("links", link), partial(from_table, Link))


def read_processor(name: str) -> Processor:
    """From the built-in device that has it."""
    devices = map(read_device, figures.built_in("devices"))
    return choose("processor", name, {n: p for d in devices for n, p in d.processors.items()})

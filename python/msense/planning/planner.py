"""The call that makes a plan."""

from collections.abc import Mapping, Sequence
from typing import Any

from msense.files import PathLike
from msense.model import Model
from msense.planning.apps import App, Work
from msense.planning.plans import LinkLike, Plan, as_link, check_busy, check_period
from msense.planning.setting import Setting
from msense.planning.timing import time_on
from msense.settings import one_of
from msense.targets.device import Device, read_device

AppLike = Model | App


def _named(apps: AppLike | Sequence[AppLike] | Mapping[str, AppLike]) -> dict[str, App]:
    if isinstance(apps, Sequence) and not isinstance(apps, str):
        apps = {f"app {number}": app for number, app in enumerate(apps, 1)}
    named: Mapping[str, Any] = apps if isinstance(apps, Mapping) else {"model": apps}
    if not named:
        raise ValueError("there must be a model to plan")
    return {name: app if isinstance(app, App) else App(app) for name, app in named.items()}


def plan(
    apps: AppLike | Sequence[AppLike] | Mapping[str, AppLike],
    device: Device | PathLike = "snapdragon-800",
    link: LinkLike = "default",
    *,
    home: str | None = None,
    busy: Mapping[str, float] | None = None,
    period: float | None = None,
    count: bool = True,
) -> Plan:
    """Places the stages of one or more models for the least energy.

    Args:
        apps: a model, or an `App` that says how it is used; or a list or a dictionary of them.
        device: a built-in profile's name, a file, or what `read_device` gave.
        link: likewise, or None to stay on the device. The default is the device's own.
        home: the site where samples arrive and results are wanted; by default the device's first.
        busy: for some sites, the share of their time that other work takes.
        period: the seconds for which inferences may wait, so that a site wakes once for all of
            them. It is at least the longest interval, which is the default.
        count: whether to count each stage on the emulators that are installed. Otherwise its time
            is estimated from its operations, which is rougher and needs no tools.
    """
    named = _named(apps)
    device = device if isinstance(device, Device) else read_device(device)
    radio = as_link(device.link if link == "default" else link)
    home = next(iter(device.sites)) if home is None else one_of("home", home, device.sites)
    shares = check_busy(busy or {}, device)
    period = check_period(period)

    works = {}
    for name, app in named.items():
        try:
            works[name] = Work(app)
        except ValueError as error:
            raise ValueError(f"{name}: {error}" if len(named) > 1 else error) from None
    timings = {
        name: {site: time_on(device.sites[site], work, count) for site in device.sites}
        for name, work in works.items()
    }
    intervals = {name: work.interval for name, work in works.items()}
    return Plan(Setting(works, timings, device, home, radio, intervals, shares, period))

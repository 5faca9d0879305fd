"""A plan: its routes, what they cost beside simpler ones, and putting them to work."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

from msense.files import PathLike
from msense.model import Model
from msense.offloading.placed import PlacedModel, dealt
from msense.planning import routing
from msense.planning.routing import Outcome, Routes
from msense.planning.setting import Setting
from msense.settings import one_of, positive
from msense.targets import TargetLike
from msense.targets.device import CLOUD, Device, Link, read_link

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

LinkLike = Link | PathLike | None
_UNCHANGED: Any = object()


def as_link(link: LinkLike) -> Link | None:
    return link if link is None or isinstance(link, Link) else read_link(link)


def check_busy(busy: Mapping[str, float], device: Device) -> dict[str, float]:
    for site, share in busy.items():
        one_of("a site in busy", site, [*device.sites, CLOUD])
        if not isinstance(share, Real) or not 0 <= float(share) <= 1:
            raise ValueError(f"busy[{site!r}] must be from 0 to 1, not {share!r}")
    return {site: float(share) for site, share in busy.items()}


def check_period(period: float | None) -> float | None:
    return None if period is None else positive("period", period)


class Plan:
    """Where each app's stages run. All of its times and energies are modelled.

    Attributes:
        routes: for each app that is running, its placements, the most used first.
        method: "MAUI" for one inference in a period with the device to itself, and otherwise "LEO";
            "hand" after `reroute`.
        proven: whether no placement takes less energy, which only MAUI can show.
    """

    def __init__(self, setting: Setting, routes: Routes | None = None) -> None:
        self.setting = setting
        if routes:
            self.method, self.routes, self.proven = "hand", routes, False
            return
        alone = sum(map(setting.jobs, setting.intervals)) == 1 and not any(setting.busy.values())
        self.method = "MAUI" if alone else "LEO"
        try:
            self.routes, self.proven = (
                routing.by_maui(setting) if alone else (routing.by_leo(setting), False)
            )
        except ValueError as error:
            tried = "; ".join(map(self._explain, self._baselines.items()))
            raise ValueError(f"{error} ({tried})") from None

    @staticmethod
    def _explain(baseline: tuple[str, Outcome]) -> str:
        name, outcome = baseline
        took = "" if math.isnan(outcome.latency_ms) else f"{outcome.latency_ms:,.1f} ms"
        return f"{name}: {', '.join(filter(None, [took, outcome.obstacle]))}"

    @cached_property
    def _baselines(self) -> dict[str, Outcome]:
        setting = self.setting
        return {
            f"all-{site}": routing.outcome_of(setting, routing.all_on(setting, site))
            for site in setting.names
        }

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """Of "plan", and of "all-cpu" and so on for each site."""
        return {"plan": routing.outcome_of(self.setting, self.routes), **self._baselines}

    @property
    def period(self) -> float:
        """In seconds. Energy is given for one period."""
        return self.setting.period_ms / 1000

    def rows(self) -> list[dict[str, Any]]:
        device, rows = self.setting.device, []
        for name, outcome in self.outcomes.items():
            mj = sum(outcome.site_mj.values())
            mw = mj / self.period + device.idle_mw
            figures = {
                "latency_ms": outcome.latency_ms,
                "energy_mj": mj,
                "power_mw": mw,
                "battery_hours": device.battery_mwh / mw if mw else None,
            }
            known = figures if outcome.site_mj else dict.fromkeys(figures)
            rows.append({"placement": name, **known, "obstacle": outcome.obstacle})
        return rows

    @property
    def table(self) -> "pd.DataFrame":
        """Latency, energy, power and battery life, beside those of each site alone."""
        import pandas as pd

        return pd.DataFrame(self.rows()).set_index("placement")

    def to_json(self) -> str:
        setting = self.setting
        plan = {
            "device": setting.device.name,
            "link": setting.link and setting.link.name,
            "method": self.method,
            "proven": self.proven,
            "period_s": self.period,
            "kind": "modelled",
            "routes": {app: [asdict(route) for route in own] for app, own in self.routes.items()},
            "basis": {
                app: {site: timing.basis for site, timing in setting.timings[app].items()}
                for app in self.routes
            },
            "load": self.outcomes["plan"].load,
            "table": self.rows(),
        }
        return json.dumps(plan, indent=2)

    def __repr__(self) -> str:
        from msense.planning.display import describe

        return describe(self)

    def _repr_html_(self) -> str:
        from msense.planning.display import html

        return html(self)

    def plot(self) -> "Figure":
        from msense.planning.display import draw

        return draw(self)

    def replan(
        self,
        *,
        link: LinkLike = _UNCHANGED,
        intervals: Mapping[str, float | None] | None = None,
        busy: Mapping[str, float] | None = None,
        period: float | None = _UNCHANGED,
    ) -> "Plan":
        """The plan after a change, without counting any stage again.

        Args:
            link: the link now, or None for none.
            intervals: new seconds between inferences for some apps; None stops one.
            busy, period: as for `plan`.
        """
        setting = self.setting
        changed = {**setting.intervals, **(intervals or {})}
        for app in changed:
            one_of("an app in intervals", app, setting.works)
        running = {
            app: positive(f"{app}'s interval", s) for app, s in changed.items() if s is not None
        }
        if not running:
            raise ValueError("intervals must leave some app running")
        return Plan(
            replace(
                setting,
                link=setting.link if link is _UNCHANGED else as_link(link),
                intervals=running,
                busy=setting.busy if busy is None else check_busy(busy, setting.device),
                period=setting.period if period is _UNCHANGED else check_period(period),
            )
        )

    def _running(self, app: str | None) -> str:
        """One app need not be named."""
        name = next(iter(self.routes)) if app is None and len(self.routes) == 1 else app
        return one_of("app", name, self.routes)

    def reroute(
        self,
        placements: Mapping[Any, str] | Sequence[Mapping[Any, str]],
        weights: Sequence[float] | None = None,
        *,
        app: str | None = None,
    ) -> "Plan":
        """The plan with an app placed as you say, whether or not that is feasible.

        Args:
            placements: one or several, each as `split` takes it but with the names of sites, as in
                `{"dense": "cloud"}`. Stages before the first one named run at home.
            weights: in proportion to which they get the inferences; by default equally.
        """
        name = self._running(app)
        several = [placements] if isinstance(placements, Mapping) else placements
        chosen = [1] * len(several) if weights is None else weights
        routes = routing.by_hand(self.setting, name, several, chosen)
        return Plan(self.setting, {**self.routes, name: routes})

    def deploy(
        self,
        app: str | None = None,
        targets: Mapping[str, TargetLike] | None = None,
        *,
        fallback: bool = False,
        deadline: float | None = None,
    ) -> PlacedModel:
        """An app's model, with its stages on workers as planned. One app need not be named.

        Args:
            targets: for some sites, another target than the profile's. The cloud has none there,
                so a plan that uses it needs one, as in `{"cloud": "ssh://host"}`.
            fallback, deadline: as for `split`.
        """
        setting, name = self.setting, self._running(app)
        routes = self.routes[name]
        for site in targets or {}:
            one_of("a site in targets", site, [*setting.device.sites, CLOUD])
        chosen = {**{n: site.target for n, site in setting.device.sites.items()}, **(targets or {})}
        if CLOUD not in chosen and any(CLOUD in route.sites for route in routes):
            raise ValueError(
                'the plan uses the cloud: name it, as in targets={"cloud": "ssh://host"}'
            )
        model: Model = setting.works[name].model
        placements = [[chosen[site] for site in route.sites] for route in routes]
        return dealt(model, placements, [route.share for route in routes], fallback, deadline)

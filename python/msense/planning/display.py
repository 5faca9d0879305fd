"""A plan as text, as HTML and as a plot."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from msense.display import notebook
from msense.planning.routing import Route

if TYPE_CHECKING:
    from msense.display.figure import Figure
    from msense.planning.plans import Plan

_HEADINGS = {
    "latency_ms": "latency, ms",
    "energy_mj": "energy, mJ",
    "power_mw": "power, mW",
    "battery_hours": "battery, h",
}
_BASES = {
    "counted": "counted under emulation",
    "measured": "measured on this machine",
    "fitted": "from fitted rates",
    "estimated": "estimated from operations",
}
_MOST_KINDS_NAMED = 5


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _calls(route: Route, kinds: Sequence[str]) -> Iterator[str]:
    for site, stages in groupby(zip(route.sites, kinds, strict=True), key=lambda pair: pair[0]):
        own = [kind for _, kind in stages]
        if len(own) > _MOST_KINDS_NAMED:
            own = [own[0], f"{len(own) - 2} more", own[-1]]
        yield f"{site} ({', '.join(own)})"


def _title(plan: "Plan") -> str:
    link = plan.setting.link
    return f"{plan.setting.device.name}, {f'with {link.name}' if link else 'without a link'}"


def _notes(plan: "Plan") -> Iterator[str]:
    setting = plan.setting
    yield (
        f"All figures are modelled. Energy is for {plan.period:g} s, "
        f"and power includes {setting.device.idle_mw:g} mW at rest."
    )
    for basis, text in _BASES.items():
        timings = (setting.timings[app] for app in plan.routes)
        sites = dict.fromkeys(s for own in timings for s in own if own[s].basis == basis)
        names = [*sites, *(["cloud"] if setting.link and basis == "estimated" else [])]
        if names:
            yield f"Times on {', '.join(names)}: {text}."
    if plan.method == "MAUI" and not plan.proven:
        yield "The search ended before it had proved this placement the best."


def _routes(plan: "Plan") -> Iterator[tuple[str, list[str]]]:
    for app, routes in plan.routes.items():
        kinds = [stage.kind for stage in plan.setting.works[app].model.stages]
        lines = [f"{route.share:4.0%}  {' > '.join(_calls(route, kinds))}" for route in routes]
        yield f"{app}, every {plan.setting.intervals[app]:g} s", lines


def html(plan: "Plan") -> str:
    rows = [
        {"placement": row["placement"]}
        | {heading: _figure(row[column]) for column, heading in _HEADINGS.items()}
        | {"": row["obstacle"]}
        for row in plan.rows()
    ]
    routes = [f"{app}: {'; '.join(lines)}" for app, lines in _routes(plan)]
    return notebook.table(rows, [*routes, *_notes(plan)], f"{_title(plan)}, by {plan.method}")


def describe(plan: "Plan") -> str:
    lines = [f"{_title(plan)}, by {plan.method}"]
    for app, routes in _routes(plan):
        lines += ["", app, *(f"  {route}" for route in routes)]
    width = max(map(len, plan.outcomes))
    lines += ["", " " * width + "".join(f"{heading:>13}" for heading in _HEADINGS.values())]
    for row in plan.rows():
        figures = "".join(f"{_figure(row[column]):>13}" for column in _HEADINGS)
        lines.append(f"{row['placement']:<{width}}{figures}  {row['obstacle']}".rstrip())
    return "\n".join([*lines, "", *_notes(plan)])


def _draw_routes(axes: Any, plan: "Plan", colours: dict[str, str]) -> None:
    """A row of stages for each app, in which each route is as tall as its share."""
    for row, routes in enumerate(plan.routes.values()):
        top = row - 0.4
        for route in routes:
            count, height = len(route.sites), 0.8 * route.share
            spans = [(stage / count, 1 / count) for stage in range(count)]
            faces = [colours[site] for site in route.sites]
            axes.broken_barh(spans, (top, height), facecolors=faces, edgecolor="white", lw=0.6)
            top += height
    axes.set_yticks(range(len(plan.routes)), list(plan.routes), parse_math=False)
    axes.set(xticks=[], xlim=(0, 1), ylim=(max(len(plan.routes), 3) - 0.5, -0.5))
    axes.set_xlabel("stages, first to last")


def draw(plan: "Plan") -> "Figure":
    from matplotlib.patches import Patch

    from msense.display.figure import Figure

    rows = [row for row in plan.rows() if row["energy_mj"] is not None]
    figure = Figure(12, 1.6 + 0.4 * max(len(rows), len(plan.routes)))
    figure.suptitle(f"{_title(plan)} (modelled)", parse_math=False)
    placement, *panels = figure.subplots(1, 4)
    colours = {site: f"C{number}" for number, site in enumerate(plan.setting.names)}
    _draw_routes(placement, plan, colours)

    names = [row["placement"] + f"\n({row['obstacle']})" * bool(row["obstacle"]) for row in rows]
    faces = [colours.get(row["placement"].removeprefix("all-"), "0.25") for row in rows]
    for axes, column in zip(panels, ["energy_mj", "latency_ms", "battery_hours"], strict=True):
        values = [row[column] or 0 for row in rows]
        bars = axes.barh(range(len(rows)), values, color=faces)
        for bar, row in zip(bars, rows, strict=True):
            bar.set_alpha(0.35 if row["obstacle"] else 1)
        axes.bar_label(bars, [_figure(value) for value in values], padding=3)
        axes.set_yticks(range(len(rows)), names if axes is panels[0] else [], parse_math=False)
        axes.set(xlabel=_HEADINGS[column] + f" in {plan.period:g} s" * (column == "energy_mj"))
        axes.margins(x=0.25)
        axes.invert_yaxis()
    figure.legend_beside([Patch(color=colour) for colour in colours.values()], colours)
    return figure

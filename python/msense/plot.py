"""Plots of signals, filters and models. Each is a matplotlib figure, to show or to `savefig`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import EngFormatter

from msense.arrays import Floats, as_signal, width_of
from msense.building.parts import checked
from msense.display.figure import Figure
from msense.fft import rfft
from msense.model import Model
from msense.settings import positive
from msense.targets import TargetLike

_MOST_COLUMNS = 4000  # more than a screen has
_IMPULSE_SAMPLES = 1 << 18
_FLOOR_DB = -90


def _outline(rows: Floats) -> tuple[Any, Floats]:
    """The places and values of few enough points to draw, which keep every peak."""
    if len(rows) <= 2 * _MOST_COLUMNS:
        return np.arange(len(rows)), rows
    starts = np.linspace(0, len(rows), _MOST_COLUMNS, endpoint=False).astype(np.intp)
    extremes = np.stack([np.minimum.reduceat(rows, starts), np.maximum.reduceat(rows, starts)], 1)
    return starts.repeat(2), extremes.reshape(-1, rows.shape[1])


def signal(samples: Any, rate: float | None = None, names: Sequence[str] | None = None) -> Figure:
    """A `Signal`, or samples x channels at `rate`, against time.

    Several channels lie one below the other on one scale, each about its own median.
    """
    rate = positive("rate", getattr(samples, "rate", None) if rate is None else rate)
    names = getattr(samples, "names", None) if names is None else names
    values = as_signal(samples, "samples", rate=rate)
    channels = width_of(values)
    if len(values) == 0:
        raise ValueError("samples must hold something to plot")
    if names is not None and len(names) != channels:
        raise ValueError(f"there are {len(names)} names for {channels} channels")
    places, rows = _outline(values.reshape(-1, channels))

    figure = Figure(10, 2.2 + 0.25 * channels)
    axes = figure.subplots()
    if channels > 1:
        rows = rows - np.median(rows, axis=0).astype(np.float32)
        # By a percentile, so that one glitch does not flatten all the rest.
        spacing = float(f"{2 * np.percentile(abs(rows), 99.5):.2g}") or 1
        offsets = -spacing * np.arange(channels)
        rows += offsets
        labels = map(str, range(channels) if names is None else names)
        axes.set_yticks(offsets, labels, parse_math=False)
        axes.set(ylim=(offsets[-1] - spacing, spacing), ylabel=f"channels, {spacing:g} apart")
    axes.plot(places / rate, rows, color="C0", linewidth=0.7)
    axes.set(xlabel="time (s)", xlim=(0, len(values) / rate))
    return figure


def response(*filters: Any) -> Figure:
    """The gain of each filter, and of all in turn, as an impulse through the real one shows it."""
    rates = {front_end.input_rate for front_end in filters}
    if len(rates) != 1 or 0 in rates:
        raise ValueError("give one filter or more, all for one rate")
    impulse = np.zeros(_IMPULSE_SAMPLES, np.float32)
    impulse[len(impulse) // 2] = 1  # in the middle, since a filter may look ahead
    gains = []
    for front_end in filters:
        if (filtered := front_end(impulse)).shape != impulse.shape:
            raise ValueError(f"{type(front_end).__name__} is not a filter")
        gains.append(20 * np.log10(np.maximum(abs(rfft(filtered)), 1e-12)))

    figure = Figure(12, 3.4)
    axes = figure.subplots()
    hz = np.linspace(0, rates.pop() / 2, len(gains[0]))
    names = [repr(front_end) for front_end in filters]
    axes.plot(hz, np.transpose(gains), linewidth=1.5)
    if len(filters) > 1:
        axes.plot(hz, np.sum(gains, axis=0), "k--", linewidth=1)
        names.append("all in turn")
    axes.set(xlabel="frequency (Hz)", ylabel="gain (dB)", xlim=(0, hz[-1]), ylim=(_FLOOR_DB, 5))
    axes.grid(alpha=0.25)
    figure.legend_beside(axes.lines, names, fontsize="small")
    return figure


def stage_costs(model: Model, X: Any, targets: Sequence[TargetLike] = ("cpu",)) -> Figure:
    """Each stage's mean cost for a row or clip of `X` on each target, and its bytes."""
    panels: list[tuple[str, str, Any]] = []
    for target in [targets] if isinstance(targets, str) else targets:
        with checked(model).on(target) as moved:
            profile = moved.profile(X)
        ticks, unit = profile.ticks.mean(axis=0), profile.unit
        ticks, unit = (ticks / 1000, "µs") if unit == "ns" else (ticks, unit)
        panels.append((moved.target, f"{unit}, {profile.kind}", ticks))
    panels.append(("weights and tables", "bytes", [stage.nbytes for stage in model.stages]))

    kinds = [stage.kind for stage in model.stages]
    figure = Figure(1 + 3 * len(panels), 1.2 + 0.28 * len(kinds))
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for number, (axes, (title, unit, values)) in enumerate(zip(row, panels, strict=True)):
        shares = [f"{value / (sum(values) or 1):.0%}" for value in values]
        axes.bar_label(axes.barh(range(len(kinds)), values, color=f"C{number}"), shares, padding=3)
        axes.set_title(title, parse_math=False)
        axes.set_xlabel(unit)
        axes.xaxis.set_major_formatter("{x:g}" if "µs" in unit else EngFormatter())
        axes.locator_params("x", nbins=4)
        axes.margins(x=0.2)
    row[0].set_yticks(range(len(kinds)), kinds)
    row[0].invert_yaxis()
    return figure

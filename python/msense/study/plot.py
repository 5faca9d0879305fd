"""The plot of a comparison."""

from itertools import cycle

import pandas as pd

from msense.display.figure import Figure, cost_axis

_COSTS = {
    "latency_ms": "latency (ms)",
    "energy_mj": "energy (mJ, modelled)",
    "model_bytes": "model bytes",
}


def accuracy_against_cost(table: pd.DataFrame) -> Figure:
    """A colour for each model, a marker for each target, and bars for the 95% intervals."""
    costs = [cost for cost in _COSTS if table[cost].notna().any()]
    figure = Figure(3.2 * len(costs) + 2.8, 3.8)
    colours = {model: f"C{i}" for i, model in enumerate(table["model"].unique())}
    markers = dict(zip(table["target"].unique(), cycle("os^Dv<>P"), strict=False))
    panels = figure.subplots(1, len(costs), sharey=True, squeeze=False)[0]
    for axes, cost in zip(panels, costs, strict=True):
        for row in table.dropna(subset=cost).itertuples():
            bar = [
                [100 * (row.accuracy - row.accuracy_low)],
                [100 * (row.accuracy_high - row.accuracy)],
            ]
            style = {"color": colours[row.model], "marker": markers[row.target], "elinewidth": 0.8}
            axes.errorbar(getattr(row, cost), 100 * row.accuracy, bar, **style)
        cost_axis(axes, _COSTS[cost], (1, 3))
    panels[0].set_ylabel("accuracy (%)")

    names = [f"{row.model}, {row.target} ({row.latency_kind})" for row in table.itertuples()]
    figure.legend_beside(panels[0].lines[: len(names)], names)
    return figure

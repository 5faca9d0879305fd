"""What `shrink` tried, as a table and a plot."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from msense.display import notebook

if TYPE_CHECKING:
    from msense.display.figure import Figure

COLUMNS = (
    *("method", "accuracy", "agreement", "model_bytes", "stored_bytes", "working_bytes"),
    *("latency_ms", "latency_kind", "fits", "chosen"),
)


@dataclass(frozen=True, repr=False)
class Search:
    """A row for each candidate. Those that cannot fit were not trained, and are not judged."""

    rows: list[dict[str, Any]]
    limits: dict[str, float]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=COLUMNS).astype(
            {"accuracy": float, "agreement": float}
        )

    @property
    def merit(self) -> str:
        """The column that decides."""
        return "accuracy" if "accuracy" in self.rows[0] else "agreement"

    def to_json(self) -> str:
        rows = [{column: row.get(column) for column in COLUMNS} for row in self.rows]
        return json.dumps([row | {"notes": self.notes} for row in rows], indent=2)

    def plot(self) -> "Figure":
        """The merit against bytes and against time, with the budget as a line."""
        from msense.display.figure import Figure, cost_axis

        table = self.table.dropna(subset=self.merit)
        names = {
            "model_bytes": "model bytes",
            "latency_ms": f"latency (ms, {self.rows[0]['latency_kind']})",
        }
        figure = Figure(10.5, 4.4)
        panels = figure.subplots(1, 2, sharey=True)
        for axes, (cost, name) in zip(panels, names.items(), strict=True):
            for number, row in enumerate(table.itertuples()):
                style = {"marker": "*" if row.chosen else "osD"[number // 10 % 3], "linestyle": ""}
                size = 14 if row.chosen else 6
                merit = 100 * getattr(row, self.merit)
                axes.plot(getattr(row, cost), merit, markersize=size, **style)
            if cost in self.limits:
                axes.axvline(self.limits[cost], color="0.4", linestyle="--", linewidth=1)
            cost_axis(axes, name, (1, 2, 5))
        panels[0].set_ylabel(f"held-out {self.merit} (%)")
        figure.legend_beside(panels[0].lines[: len(table)], table["method"], fontsize="small")
        return figure

    def _shown(self) -> pd.DataFrame:
        table = self.table
        shown = pd.DataFrame({"method": table["method"]})
        for column in dict.fromkeys((self.merit, "agreement")):
            shown[f"{column} %"] = (100 * table[column]).map("{:.1f}".format, na_action="ignore")
        for column in ("model_bytes", "stored_bytes", "working_bytes"):
            shown[column.replace("_", " ")] = table[column].map("{:,}".format)
        shown[f"ms, {table['latency_kind'][0]}"] = table["latency_ms"].map("{:.3g}".format)
        shown["fits"] = (
            table["fits"].map({True: "yes", False: "no"}).mask(table["chosen"], "chosen")
        )
        return shown.fillna("")

    def __repr__(self) -> str:
        return "\n".join([self._shown().to_string(index=False), "", *self.notes])

    def _repr_html_(self) -> str:
        return notebook.table(self._shown().to_dict("records"), self.notes)

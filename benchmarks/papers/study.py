"""What the papers' studies share: a command line, tables, and one style of plot.

A study is a list of parts. Each part is a function of a `Study`, from which it takes the data
folder, and to which it gives its results:

    def accuracy(study: Study) -> None:
        table = ...
        study.table("accuracy", table)
        with study.plot("accuracy") as (axes,):
            bars(axes, table, "accuracy, % (measured)")

    PARTS = [accuracy]

    if __name__ == "__main__":
        main("name", PARTS, __doc__)
"""

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from msense.data import Dataset

_PANEL_INCHES = 3.7, 3.0
_LETTERS_ACROSS = 44  # of bars' labels, beyond which they stand upright
_STYLE = {
    # Okabe and Ito's colours, which colour-blind readers can tell apart.
    "axes.prop_cycle": mpl.cycler(
        color=["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#555555"]
    ),
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.dpi": 110,
    "font.size": 9,
    "grid.color": "0.9",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.markersize": 4,
}


def thinned(data: Dataset, most: int) -> Dataset:
    """At most that many examples of each class, from evenly among them."""
    members = (np.flatnonzero(data.y == label) for label in np.unique(data.y))
    kept = np.sort(np.concatenate([own[:: -(-len(own) // most)] for own in members]))
    columns = {name: getattr(data, name) for name in ("X", "y", "groups", "recordings")}
    return replace(data, **{name: v[kept] for name, v in columns.items() if v is not None})


def number(value: Any) -> str:
    """Three significant digits, and all that stand before the point. Text stays as it is."""
    if pd.isna(value):
        return ""
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def markdown(table: pd.DataFrame) -> str:
    """The index gives the first columns."""
    flat = table.reset_index()
    rules = ["--:" if pd.api.types.is_numeric_dtype(kind) else "---" for kind in flat.dtypes]
    rows = [map(str, flat.columns), *(map(number, row) for row in flat.itertuples(index=False))]
    heading, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([heading, f"|{'|'.join(rules)}|", *body])


def _colour(axes: Axes, name: Any) -> str:
    """The same for one name in all panels."""
    named = (label for each in axes.figure.axes for label in each.get_legend_handles_labels()[1])
    return f"C{list(dict.fromkeys([*named, str(name)])).index(str(name))}"


def bars(axes: Axes, table: pd.DataFrame, label: str, log: bool = False) -> None:
    """A group of bars for each row, a colour for each column, and its value on each bar."""
    width = 0.8 / len(table.columns)
    texts = table.map(number)
    crowded = texts.map(len).max(axis=None) * table.size > _LETTERS_ACROSS
    for place, (name, values) in enumerate(table.items()):
        centres = np.arange(len(table)) - 0.4 + (place + 0.5) * width
        drawn = axes.bar(centres, values, width, label=name, color=_colour(axes, name), log=log)
        axes.bar_label(drawn, texts[name], fontsize=7, padding=2, rotation=90 * crowded)
    axes.set_xticks(range(len(table)), table.index)
    axes.set_ylabel(label)
    axes.grid(axis="x", visible=False)
    axes.margins(y=0.2 if crowded else 0.1)


def lines(axes: Axes, table: pd.DataFrame, label: str, log: bool = False) -> None:
    """A line for each column, against the index."""
    for name, values in table.items():
        marker = "o" if len(table) < 30 else ""
        axes.plot(values.dropna(), marker=marker, label=name, color=_colour(axes, name))
    axes.set(xlabel=table.index.name, ylabel=label, yscale="log" if log else "linear")


@dataclass
class Study:
    """One run. `quick` asks for inputs so small that it shows only that the code works."""

    name: str
    data: Path
    output: Path
    quick: bool = False
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def _path(self, name: str, suffix: str) -> Path:
        self.output.mkdir(parents=True, exist_ok=True)
        return self.output / f"{self.name}-{name}{suffix}"

    def table(self, name: str, table: pd.DataFrame) -> None:
        """Prints it as Markdown, and saves it with all its digits as CSV."""
        self.tables[name] = table
        table.to_csv(self._path(name, ".csv"))
        print(f"\n{name}:\n\n{markdown(table)}", flush=True)

    @contextmanager
    def plot(self, name: str, panels: int = 1) -> Iterator[Sequence[Axes]]:
        """Panels side by side, saved as PNG with one legend, in which a label stands once."""
        with mpl.rc_context(_STYLE):
            width, height = _PANEL_INCHES
            figure = Figure(figsize=(width * max(panels, 1.6), height), layout="constrained")
            all_axes = figure.subplots(1, panels, squeeze=False)[0]
            yield all_axes
            legend = {
                label: handle
                for axes in all_axes
                for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
            }
            if len(legend) > 1:
                columns = min(len(legend), 2 * panels + 3)
                figure.legend(legend.values(), legend, loc="outside lower center", ncols=columns)
            path = self._path(name, ".png")
            figure.savefig(path)
        with Image.open(path) as image:  # a palette makes it a third of the size
            paletted = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        paletted.save(path, optimize=True)


def _cpu_seconds() -> float:
    """With those of the emulators and compilers that have ended."""
    return sum(os.times()[:4])


def main(name: str, parts: Sequence[Callable[[Study], None]], description: str | None) -> None:
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("output", type=Path, help="the folder for tables and plots")
    parser.add_argument("--parts", nargs="+", choices=by_name, default=by_name, help="only these")
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to see that it runs")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    study = Study(name, options.data, options.output, options.quick)
    for part in options.parts:
        began = _cpu_seconds()
        by_name[part](study)
        print(f"\n{part} took {_cpu_seconds() - began:.0f} s of CPU time (measured).", flush=True)

"""A report for people to read, as text or as HTML. Names from the data are always escaped."""

import base64
import textwrap
from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from msense.display import notebook

if TYPE_CHECKING:
    from msense.display.figure import Figure

Rows = list[dict[str, Any]]

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { border: 0; border-bottom: 1px solid #ddd; padding: .25em .6em; text-align: right }
figure { display: inline-block; margin: 0 2em 1.5em 0; overflow-x: auto; vertical-align: top }
figcaption { font-weight: 600 }
img, figure { max-width: 100% }
"""


def _number(value: float) -> str:
    """Three significant digits, or all of them before the point."""
    if value >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=3, unique=False, fractional=False, trim="-")


_CELLS: dict[str, tuple[str, Callable[[dict[str, Any]], str]]] = {
    "model": ("model", lambda row: str(row["model"])),
    "target": ("target", lambda row: str(row["target"])),
    "accuracy % (95%)": (
        "accuracy",
        lambda row: "{:.1f} ({:.0f}-{:.0f})".format(
            *(100 * row[key] for key in ("accuracy", "accuracy_low", "accuracy_high"))
        ),
    ),
    "macro F1": ("macro_f1", lambda row: f"{row['macro_f1']:.3f}"),
    "padding loss": ("padding_loss", lambda row: f"{100 * row['padding_loss']:.1f}"),
    "gain loss": ("gain_loss", lambda row: f"{100 * row['gain_loss']:.1f}"),
    "noise loss": ("noise_loss", lambda row: f"{100 * row['noise_loss']:.1f}"),
    "agreement": (
        "agreement",
        lambda row: f"{round(row['agreement'] * row['sample_size'])}/{row['sample_size']}",
    ),
    "model bytes": ("model_bytes", lambda row: f"{row['model_bytes']:,}"),
    "working bytes": ("working_bytes", lambda row: f"{row['working_bytes']:,}"),
    "flash bytes": ("flash_bytes", lambda row: f"{row['flash_bytes']:,}"),
    "peak RAM": ("ram_bytes", lambda row: f"{row['ram_bytes']:,}"),
    "instructions": ("instructions", lambda row: f"{row['instructions']:,} counted"),
    "packets": ("packets", lambda row: f"{row['packets']:,} counted"),
    "latency ms": ("latency_ms", lambda row: f"{_number(row['latency_ms'])} {row['latency_kind']}"),
    "energy mJ": ("energy_mj", lambda row: f"{_number(row['energy_mj'])} {row['energy_kind']}"),
}


def _summary(rows: Rows) -> pd.DataFrame:
    """The table as text, without the columns that have nothing to say."""
    table = pd.DataFrame(
        {
            title: ["" if row[key] is None else cell(row) for row in rows]
            for title, (key, cell) in _CELLS.items()
            if any(row[key] is not None for row in rows)
        }
    )
    only_cpu = all(row["target"] == "cpu" for row in rows)
    return table.drop(columns=["agreement"] if only_cpu else [], errors="ignore")


def _stage_lines(rows: Rows) -> list[str]:
    return [
        f"{row['model']} on {row['target']}, in {row['stages'][0]['unit']}: "
        + ", ".join(f"{stage['stage']} {stage['cost']:,}" for stage in row["stages"])
        for row in rows
        if row["stages"] and row["stages"][0]["kind"] == "counted"
    ]


def text(rows: Rows, notes: list[str]) -> str:
    def wrapped(lines: list[str], bullet: str) -> str:
        return "\n".join(
            textwrap.fill(bullet + line, 100, subsequent_indent="  ") for line in lines
        )

    parts = [_summary(rows).to_string(index=False)]
    if lines := _stage_lines(rows):
        parts.append("Counts for each stage:\n" + wrapped(lines, "- "))
    return "\n\n".join([*parts, wrapped(notes, "- ")])


def summary_html(rows: Rows, notes: list[str]) -> str:
    return notebook.table(_summary(rows).to_dict("records"), notes)


def _figure(caption: str, table: str) -> str:
    return f"<figure><figcaption>{escape(caption)}</figcaption>{table}</figure>"


def _confusion_html(counts: pd.DataFrame) -> str:
    def row(label: Any, values: "pd.Series[int]") -> str:
        cells = "".join(
            f'<td style="background: rgb(31 119 180 / {shade:.2f})">{value}</td>'
            for value, shade in zip(values, 0.6 * values / values.sum(), strict=True)
        )
        return f"<tr><th>{escape(str(label))}</th>{cells}</tr>"

    heads = "".join(f"<th>{escape(str(label))}</th>" for label in counts.columns)
    body = "".join(row(label, values) for label, values in counts.iterrows())
    return f"<table><tr><th></th>{heads}</tr>{body}</table>"


def _stages_html(row: dict[str, Any]) -> str:
    first = row["stages"][0]
    costs = {
        "stage": [stage["stage"] for stage in row["stages"]],
        f"{first['unit']}, {first['kind']}": [f"{stage['cost']:,}" for stage in row["stages"]],
    }
    table = pd.DataFrame(costs).to_html(index=False, border=0)
    return _figure(f"{row['model']} on {row['target']}", table)


def page(rows: Rows, notes: list[str], confusions: dict[str, pd.DataFrame], plot: "Figure") -> str:
    source = base64.b64encode(plot.png(dpi=130)).decode()
    matrices = (_figure(str(name), _confusion_html(counts)) for name, counts in confusions.items())
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>msense comparison</title>
<style>{_STYLE}</style>
<h1>msense comparison</h1>
{summary_html(rows, notes)}
<h2>Accuracy against cost</h2>
<img alt="Accuracy against latency, energy and size" src="data:image/png;base64,{source}">
<h2>Confusion matrices</h2>
<p>Rows are the true classes, and columns the predicted ones.</p>
{"".join(matrices)}
<h2>Cost of each stage</h2>
{"".join(_stages_html(row) for row in rows if row["stages"])}
</html>
"""

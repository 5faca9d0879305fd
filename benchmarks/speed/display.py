"""Results as Markdown tables, within a page, and as a plot."""

import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

from benchmarks.speed.harness import NARROW, Bound, Timing
from benchmarks.speed.results import Results, Row

_HEADS = {
    Timing: (
        "| work | msense | spread | of limit | AVX2 | fastest peer | its time | ratio | target |\n"
        "|---|--:|--:|--:|--:|---|--:|--:|--:|"
    ),
    Bound: "| work | figure | | at most |\n|---|--:|---|--:|",
}
# A comment that names a suite, and the table or paragraph that follows it.
_SLOT = re.compile(r"^<!-- speed: (\w+) -->\n(?:.+\n)*", re.M)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("us", 1e-6)
    return f"{_number(seconds / size)} {unit}"


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _cells(row: Row) -> list[str]:
    mark = "{}" if row.met else "**{}**"
    if isinstance(row, Bound):
        value, most = (f"{_number(x)} {row.unit}" for x in (row.value, row.most))
        return [mark.format(value), row.kind, most]
    cells = [_duration(row.median()), _share(row.spread)]
    cells += [_share(row.least_seconds and row.least_seconds / row.median())]
    cells += [_duration(row.median(NARROW)) if NARROW in row.seconds else ""]
    if not row.peer:
        return [*cells, "", "", "", ""]
    ratio = f"{row.ratio:,.{1 if row.ratio < 100 else 0}f}"
    peer = row.peer + " ~" * (row.peer in row.unchecked)
    target = f"{row.aim:g}" if row.aim else ""
    return [*cells, peer, _duration(row.median(row.peer)), mark.format(ratio), target]


def head(row: Row) -> str:
    return _HEADS[type(row)]


def line(row: Row) -> str:
    return "| " + " | ".join([row.name, *_cells(row)]) + " |"


def table(rows: Iterable[Row]) -> str:
    """Without the columns that no row fills."""
    rows = list(rows)
    lines = [*head(rows[0]).splitlines(), *map(line, rows)]
    columns = zip(*(text.split("|")[1:-1] for text in lines), strict=True)
    filled = [column for column in columns if "".join(column[2:]).strip()]
    return "\n".join(f"|{'|'.join(cells)}|" for cells in zip(*filled, strict=True))


def setting(results: Results) -> str:
    limits = ", ".join(f"{rate:,.0f} {unit}" for unit, rate in results.limits.items())
    versions = ", ".join(map(" ".join, sorted(results.versions.items())))
    text = "Measured by {clock} on {processor}, with {kernels} kernels.".format(**results.setting)
    return textwrap.fill(f"{text} One core reaches {limits}. Versions: {versions}.", 110)


def tally(results: Results) -> str:
    rows = [row for suite in results.suites.values() for row in suite.values()]
    aimed = [row for row in rows if isinstance(row, Bound) or row.aim]
    return f"{sum(row.met for row in aimed)} of {len(aimed)} targets are met; the others are bold."


def rewrite(page: str, results: Results) -> str:
    """Replaces what follows each `<!-- speed: SUITE -->`, up to a blank line."""
    parts = {name: table(rows.values()) for name, rows in results.suites.items()}
    slots = set(_SLOT.findall(page)) - {"setting"}
    if slots != parts.keys():  # or the page would give one setting for figures from two
        odd = ", ".join(sorted(slots ^ parts.keys()))
        raise ValueError(f"the page and the results must have the same suites; only one has {odd}")
    parts["setting"] = f"{setting(results)}\n{tally(results)}"
    return _SLOT.sub(lambda slot: f"<!-- speed: {slot[1]} -->\n{parts[slot[1]]}\n", page)


def plot(results: Results, path: Path) -> None:
    """A bar for each ratio to the fastest peer, or for each time where no row has a peer."""
    from matplotlib.figure import Figure

    rows = [row for suite in results.suites.values() for row in suite.values()]
    timings = [row for row in rows if isinstance(row, Timing)]
    compared = [row for row in timings if row.peer]
    shown = compared or timings
    figure = Figure(figsize=(10, 1.2 + 0.17 * len(shown)), layout="constrained")
    axes, places = figure.subplots(), range(len(shown))
    if compared:
        colours = ["C0" if row.met else "C3" for row in shown]
        axes.barh(places, [row.ratio - 1 for row in shown], left=1, color=colours)
        axes.plot([row.aim or float("nan") for row in shown], places, "k|")
        axes.set_xlabel("times as fast as the fastest peer; a tick marks the target")
    else:
        axes.plot([1e6 * row.median() for row in shown], places, "o")
        axes.set_xlabel("time (us)")
    axes.set_yticks(places, [row.name for row in shown], fontsize=7, parse_math=False)
    axes.set(xscale="log", ylim=(len(shown), -1))
    axes.grid(axis="x", alpha=0.25)
    figure.savefig(path)

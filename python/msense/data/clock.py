"""The time column of a log, in seconds."""

import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msense.data.columns import UNIT_IN_BRACKETS, is_channel, key, role_of
from msense.data.table import Table

Times = NDArray[np.float64]

# Seconds in each unit, with the ways that a header writes it.
_UNITS = {
    1e-9: "ns|nsecs?|nano(s|secs?|seconds)",
    1e-6: "us|usecs?|micro(s|secs?|seconds)",
    1e-3: "ms|msecs?|milli(s|secs?|seconds)",
    1.0: "s|secs?|seconds",
    60.0: "min|minutes",
    3600.0: "h|hours",
}
_UNSTATED = (1.0, 1e-3, 1e-6, 1e-9)
_LIKELY_HZ = (0.9, 4400)
_EPOCH_SECONDS = (1e9, 2.2e9)  # the years 2001 to 2039


def _stated_unit(table: Table, column: int) -> float | None:
    name = table.names[column]
    words = [table.units.get(column, ""), *UNIT_IN_BRACKETS.findall(name)]
    words += re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name)
    words += re.findall(r"(?i)(?:time|stamp)([mun]s)$", name)
    units = (s for word in words for s, form in _UNITS.items() if re.fullmatch(form, key(word)))
    return next(units, None)


def _rises(table: Table, column: int) -> bool:
    cells = table.frame[column]
    if cells.dtype.kind not in "iuf" or len(cells) < 8:
        return False
    return bool(np.mean(np.diff(cells.to_numpy(float, na_value=np.nan)) > 0) >= 0.95)


def find_clock(table: Table, free: list[int]) -> int | None:
    """The time column among the `free` ones. Of several, numbers with a unit are the surest."""
    if named := [i for i in table.with_role("time") if i in free and table.sample(i)]:
        return min(named, key=lambda i: (_stated_unit(table, i) is None, table.holds_dates(i)))
    for column in free:
        if table.holds_dates(column) and ":" in table.sample(column)[0]:
            return column
    # Whatever its name, a first column that alone keeps rising is not a sensor's reading.
    others = [i for i in free if not role_of(table.names[i])]
    unclaimed = len(others) > 1 and not is_channel(table.names[others[0]])
    if unclaimed and _rises(table, others[0]) and not any(_rises(table, i) for i in others[1:]):
        return others[0]
    return None


def _moments(cells: Any) -> Any:
    """Texts as pandas' times, with a missing value for each that is none."""
    import pandas as pd

    cells = cells.str.strip().fillna("")
    first = cells.iloc[0]
    if re.search(r":\d\d[,:]\d{3}", first):
        cells = cells.str.replace(r"(:\d\d)[,:](\d{3})", r"\1.\2", regex=True)
    if re.fullmatch(r"[\d:.,]+", first):  # a time of day, or a stopwatch
        moments = pd.to_timedelta(cells if first.count(":") > 1 else "0:" + cells, errors="coerce")
    elif re.match(r"\d{4}-\d\d-", first):
        moments = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
    else:
        # Day and month may be taken the wrong way round, which matters only at midnight: it then
        # shows as a gap.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            moments = pd.to_datetime(cells, utc=True, errors="coerce")
            if moments.isna().any():  # not all in the first row's form; this is far slower
                moments = pd.to_datetime(cells, format="mixed", utc=True, errors="coerce")
    return moments


def _from_dates(table: Table, column: int) -> Times:
    cells = table.frame[column]
    moments = cells if cells.dtype.kind == "M" else _moments(cells)
    if moments.hasnans:
        table.refuse(column, moments.isna(), "a time")
    return np.asarray((moments - moments.iloc[0]) / np.timedelta64(1, "s"), float)


def _guessed_unit(name: str, ticks: NDArray[Any], source_rate: float | None, quick: bool) -> float:
    steps = np.diff(ticks)
    if not (steps > 0).any():
        return 1.0  # no unit makes this a clock, which is reported later
    step = np.median(steps[steps > 0]) * np.mean(steps != 0)
    if source_rate:
        units = [unit for unit in _UNSTATED if 1 / 30 < step * unit * source_rate < 30]
        if step == 1 and not any(np.isclose(unit * source_rate, 1) for unit in units):
            return 1 / source_rate  # it counts samples
    else:
        units = [unit for unit in _UNSTATED if _LIKELY_HZ[0] < 1 / (step * unit) < _LIKELY_HZ[1]]
        dated = [
            unit
            for unit in _UNSTATED
            if _EPOCH_SECONDS[0] < ticks[0] * unit < _EPOCH_SECONDS[1] and step * unit <= 600
        ]
        units = dated if dated and dated[0] in units else units + dated
        if not (quick or dated) and units != [1.0]:
            units = []  # a step of 20 ms might as well be one of 20 s
    if len(units) != 1:
        raise ValueError(
            f"the unit of '{name}', which rises by {step:g} a row, is not clear; "
            "name the column as in 'time (ms)', with s, ms, us or ns, or give source_rate"
        )
    return units[0]


def read_clock(table: Table, column: int, source_rate: float | None, quick: bool) -> Times:
    """Seconds since the first row. `quick` sensors are not sampled less than once a second."""
    if table.holds_dates(column):
        return _from_dates(table, column)
    ticks = table.numbers(column)
    unit = _stated_unit(table, column) or _guessed_unit(
        table.names[column], ticks, source_rate, quick
    )
    return np.asarray((ticks - ticks[0]) * unit, float)

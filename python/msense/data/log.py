"""Sensor logs: tables with a row for each sample."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from msense.data import grid
from msense.data.clock import Times, find_clock, read_clock
from msense.data.columns import is_channel, kind_of, listed, pick, position, role_of
from msense.data.request import Contents, Request, checked_signal
from msense.data.table import Table
from msense.data.text_files import read_table

_ROWS_FOR_A_RATE = 50  # fewer give too rough a figure


def _columns(table: Table, request: Request, taken: Sequence[int]) -> tuple[int | None, list[int]]:
    """The time column and the channels."""
    wanted = [] if request.columns is None else listed(request.columns)
    by_name = {name: position(name, table.names) for name in wanted if isinstance(name, str)}
    free = [i for i in range(len(table.names)) if i not in taken]
    clock = find_clock(table, [i for i in free if i not in by_name.values()])
    channels = [
        i
        for i in free
        if i != clock
        and not role_of(table.names[i])
        and (is_channel(table.names[i]) or table.holds_numbers(i))
    ]
    if not channels and not by_name:
        raise ValueError(f"it has no column of readings among {', '.join(table.names)}")
    picked = [
        by_name[choice] if isinstance(choice, str) else channels[pick(choice, len(channels))[0]]
        for choice in wanted
    ]
    return clock, picked or channels


def _paces(runs: list[Times], source_rate: float | None) -> list[grid.Pace]:
    """The longest run sets the pace, except for runs that clearly have another."""
    main = grid.measure(max(runs, key=len), source_rate)
    if len(runs) == 1:
        return [main]
    own = [grid.measure(run, source_rate) if len(run) >= _ROWS_FOR_A_RATE else main for run in runs]
    return [main if abs(pace.rate / main.rate - 1) < grid.SLACK else pace for pace in own]


def split_log(
    table: Table, request: Request, keys: Sequence[int]
) -> tuple[Contents, NDArray[np.intp]]:
    """Splits at gaps, and where a column in `keys`, the trial or the file's name changes.

    Also gives the first row of each piece.
    """
    clock, channels = _columns(table, request, keys)
    values = np.empty((len(table.frame), len(channels)), np.float32)
    for i, column in enumerate(channels):
        values[:, i] = table.numbers(column)
    names = [table.names[i] for i in channels] if table.named else None
    kind = kind_of(names or [])

    reasons = {}
    for column in [*table.with_role("take"), *table.with_role("path"), *keys]:
        cells = table.frame[column]
        codes = table.labels(column)[0] if column in keys else cells.ffill().factorize()[0]
        for row in np.flatnonzero(np.diff(codes)) + 1:
            reasons[int(row)] = f"'{table.names[column]}' changes"
    if len(reasons) > max(len(values) / 2, 1):
        raise ValueError(
            f"{reasons[min(reasons)]} on most rows; "
            "a log has a row for each sample, sorted by person and then by time"
        )
    edges = [0, *sorted(reasons), len(values)]

    pieces, notes = [], []
    if clock is None:
        rate = request.rate_of(None)
        pieces = [checked_signal(values[a:b], rate, names, kind) for a, b in pairwise(edges)]
    else:
        times = read_clock(table, clock, request.source_rate, quick=kind is not None)
        paces = _paces([times[a:b] for a, b in pairwise(edges)], request.source_rate)
        for (start, end), pace in zip(pairwise(edges), paces, strict=True):
            breaks = start + pace.breaks(times[start:end])
            for row in breaks:
                step = times[row] - times[row - 1]
                reasons[int(row)] = (
                    f"time {'jumps' if step > 0 else 'goes back'} by {abs(step):g} s"
                )
            for a, b in pairwise([start, *breaks, end]):
                even = pace.is_even(times[a:b])
                samples = values[a:b] if even else pace.regrid(times[a:b], values[a:b])
                pieces.append(checked_signal(samples, pace.rate, names, kind))
                if not even:
                    notes = ["Samples with uneven timestamps were interpolated onto an even grid."]
    rows = np.array([0, *sorted(reasons)])
    lines = table.lines
    gaps = [f"{reasons[row]} at line {lines[row]}" for row in rows[1:]]
    units = {table.names[i]: table.units[i] for i in channels if i in table.units}
    return Contents(pieces, gaps, notes, units), rows


def read_log(path: Path, request: Request) -> Contents:
    table = read_table(path)
    people = [column for column in table.with_role("group") if table.frame[column].notna().all()]
    return split_log(table, request, people)[0]

"""Users' labels and file names, made fit for a terminal or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

# Controls, the line breaks of Unicode, and the stand-ins for bytes that are not UTF-8.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_FORMULA = re.compile(r" *([=@]|[+-](?![\d.]*$))")


def printable(value: object) -> str:
    """On one line, and without the codes that command a terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def _cell(value: object) -> str:
    text = printable(value)
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) else text


def tab_separated(values: Iterable[object]) -> str:
    """One row. Text that a spreadsheet would take for a formula gets an apostrophe."""
    line = io.StringIO()
    csv.writer(line, "excel-tab", lineterminator="").writerow(map(_cell, values))
    return line.getvalue()

"""Finding the table in a text file: its separator, its decimal mark, its header and first row."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from msense.data.columns import UNIT_IN_BRACKETS, is_channel, role_of

HEAD_LINES = 300  # the table must start within these

DATE = re.compile(r"\d+:\d\d|\d{1,4}([-/.])\d\d?\1\d|\d\d? [A-Za-z]{3,9} \d{4}")
_SORTS = {
    "number": re.compile(r"[-+\u2212]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?$"),
    "date": DATE,
    "file": re.compile(r".+\.[A-Za-z][A-Za-z0-9]{1,3}$"),
}
_UNIT = re.compile(
    rf"{UNIT_IN_BRACKETS.pattern}|[mµμun]?(s|sec|g|V|T)|seconds|Hz|dps|deg|\w+/s\S*|°\S*|-"
)
_COMMENT = re.compile(r"\s*#([\s#]|(?![A-Z/0]+[!?]?(\s|$))[^,;\t]*$)")
_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    names: Row | None  # None without a header
    units: Row  # from a row below the header, if there is one
    start: int  # how many lines come before the first row
    width: int  # of the header, or else of a usual row
    widest: int  # of the first rows, trailing separators included
    iso_times: list[int]  # columns that pandas can take as times while it reads


def is_comment(line: str) -> bool:
    """Rows such as "#1.wav,dog" and "#N/A,2" are not comments: they must not vanish."""
    return "#" in line and _COMMENT.match(line) is not None


def _split(line: str, separator: str) -> Row:
    if separator != " " and '"' not in line:  # many times quicker than making a reader
        return line.split(separator)
    line = line.replace("\t", " ") if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _tidy(row: Row) -> Row:
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _shape(row: Row) -> tuple[str, ...]:
    return tuple(next((s for s, form in _SORTS.items() if form.match(c)), "text") for c in row)


def _values(row: Row) -> int:
    return sum(sort in ("number", "date") for sort in _shape(row))


def _known(row: Row) -> int:
    return sum(role_of(cell) is not None or is_channel(cell) for cell in row)


def _could_be_names(row: Row) -> bool:
    """Text alone, or known names beside numbered columns, as in "time,0,1,2"."""
    if _values(row) == 0:
        return "file" not in _shape(row) or _known(row) > 0
    numbers = [int(cell) for cell in row if cell.isdecimal()]
    counted = numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))
    return counted and len(numbers) == _values(row) > 1 and any(map(role_of, row))


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines as it does the last ones, which are past any title."""
    unquoted = [re.sub(r'"[^"]*"', "", line) if '"' in line else line for line in lines]
    scores = {}
    for separator in "\t;,|":  # a tie goes to the first: commas may be decimal marks
        if not any(separator in line for line in unquoted[-3:]):
            continue
        counts = [line.strip().rstrip(separator).count(separator) for line in unquoted]
        last = sorted(counts[-3:])
        if usual := last[len(last) // 2]:
            scores[separator] = counts.count(usual)
    if scores:
        return max(scores, key=scores.__getitem__)
    # Spaces come last, since names and dates hold them too. For one column, any separator will do.
    return " " if any(len(line.split()) > 1 for line in unquoted[-2:]) else ","


def _decimal(rows: list[Row], separator: str) -> str:
    """A cell such as "1,234" could be over a thousand, so it counts only beside semicolons."""
    commas = [cell for row in rows for cell in row if "," in cell and _COMMA_NUMBER.fullmatch(cell)]
    if not commas or any(re.fullmatch(r"[-+]?0\.\d+", cell) for row in rows for cell in row):
        return "."
    return "," if separator == ";" or not all(map(_THOUSANDS.fullmatch, commas)) else "."


def _header(above: dict[int, Row], width: int, separator: str) -> int | None:
    """The line that is most like a header, among titles, export details and rows of units."""

    def fits(row: Row) -> bool:
        # A header of the wrong width is still taken if its names are known, so that the rows are
        # reported and not read as something else.
        wider = len(row) > width and separator != " "
        return len(row) == width or wider or 2 * _known(row) > len(row)

    def merit(line: int) -> tuple[int, ...]:
        row = above[line]
        known = _known(row) if len(row) >= width else 0
        return known, len(row) == width, not _is_units(row), -line if known else line

    lines = [line for line, row in above.items() if _could_be_names(row) and fits(row)]
    return max(lines, key=merit, default=None)


def _is_units(row: Row) -> bool:
    units = sum(_UNIT.fullmatch(cell) is not None for cell in row)
    return _values(row) == 0 and 2 * units >= sum(map(bool, row))


def _join_units(names: Row) -> Row:
    """Between spaces, "time (s)" is one name."""
    return re.split(r" (?![(\[])", " ".join(names)) if any(n[:1] in "([" for n in names) else names


def find_layout(head: list[str]) -> Layout:
    """From the first lines of a file."""
    lines = {
        i: text for i, text in enumerate(head) if text.strip(' \t,;"') and not is_comment(text)
    }
    if not lines:
        raise ValueError("it has no rows")
    separator = _separator(list(lines.values()))
    written = {i: _split(text, separator) for i, text in lines.items()}
    rows = {i: _tidy(row) for i, row in written.items()}
    last = list(rows.values())[:-4:-1]
    shape = max(Counter(map(_shape, last)).items(), key=lambda s: (s[1], len(s[0])))[0]
    start = next(
        (
            i
            for i, r in rows.items()
            if _shape(r) == shape and not (_could_be_names(r) and _known(r))
        ),
        len(head),
    )
    above = {i: row for i, row in rows.items() if i < start}
    for i in range(start):  # numpy.savetxt, for one, writes the header as a comment
        if head[i].lstrip().startswith("#"):
            row = _tidy(_split(head[i].lstrip("# \t"), separator))
            if i in above or 2 * _known(row) > len(row):
                above[i] = row
    if separator == " ":
        above = {i: _join_units(row) for i, row in above.items()}

    names, units = None, []
    if (header := _header(above, len(shape), separator)) is not None:
        names, start = above[header], header + 1
        if start in above and _is_units(above[start]):
            units, start = above[start], start + 1
    else:
        for i, row in sorted(above.items(), reverse=True):  # a damaged first row is not a title
            alike = _shape(row)[:1] == shape[:1] != ("text",)
            if alike or _values(row) > (0 if len(row) == len(shape) else len(row) / 2):
                start = i
        if start - 1 in above and all(_COMMA_NUMBER.fullmatch(head[i]) for i in rows if i >= start):
            raise ValueError(
                f"line {start + 1}: '{head[start]}' could be one number or two; "
                "use a decimal point, or name both columns"
            )
        if shape[:1] == ("file",) and len(shape) in (2, 3):
            names = ["path", "label", "group"][: len(shape)]
    body = [i for i in rows if i >= start]
    if not body:
        raise ValueError("it has no rows below its header")
    width = len(names or shape)
    widest = max(width, *(len(written[i]) for i in body))
    decimal = _decimal([rows[i] for i in body], separator)
    times = [i for i, cell in enumerate(rows[body[0]][:width]) if _ISO_TIME.fullmatch(cell)]
    return Layout(separator, decimal, names, units, start, width, widest, times)

"""Reading a text file into a table."""

import csv
import gzip
import io
import json
import re
import warnings
import zlib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from msense.data.columns import numbered_apart, position, role_of
from msense.data.layout import HEAD_LINES, Layout, find_layout, is_comment
from msense.data.table import Table

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log")


def _read_lines(path: Path) -> bytes:
    """As UTF-8 with LF or CRLF between them. Most logs are that already, and are never copied."""
    raw = path.read_bytes()
    try:
        raw = gzip.decompress(raw) if path.suffix.lower() == ".gz" else raw
        encoding = json.detect_encoding(raw)  # UTF-8, -16 or -32, marked or not
        text = raw if encoding == "utf-8" and raw.isascii() else raw.decode(encoding).encode()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"cannot read it: {error}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8 or UTF-16 text; save it as UTF-8") from None
    if not text:
        raise ValueError("it is empty")
    if b"\r" in text:
        text = re.sub(rb"\r(?!\n)", b"\n", text)
    if (nul := text.find(b"\0")) >= 0:  # pandas would end the cell there
        line = text.count(b"\n", 0, nul) + 1
        raise ValueError(f"line {line} has a NUL character")
    return text


def _without_comments(text: bytes, layout: Layout) -> bytes:
    """Those among the rows become blank lines, so that pandas counts lines rightly."""
    start = _from_first_row(text, layout).tell()
    if text.find(b"#", start) >= 0:
        lines = text[start:].split(b"\n")
        rows = b"\n".join(b"" if b"#" in s and is_comment(s.decode()) else s for s in lines)
        text = text[:start] + rows
    return text.replace(b"\t", b" ") if layout.separator == " " else text


def _from_first_row(text: bytes, layout: Layout) -> io.BytesIO:
    """Shares the bytes, since copying a long log costs a tenth of the time to parse it."""
    file = io.BytesIO(text)
    for _ in range(layout.start):
        file.readline()
    return file


def _read_csv(text: bytes, layout: Layout, texts: list[int], in_chunks: bool) -> "pd.DataFrame":
    import pandas as pd

    rows = _from_first_row(text, layout)
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                rows,
                sep=layout.separator,
                decimal=layout.decimal,
                names=range(layout.widest + 1),  # room for a stray separator
                skip_blank_lines=False,
                skipinitialspace=text.find(b" ", rows.tell()) >= 0,  # which slows pandas by a fifth
                dtype=dict.fromkeys(texts, object),
                dtype_backend="numpy_nullable",  # or a blank row would turn integers into floats
                parse_dates=[column for column in layout.iso_times if column not in texts],
                date_format="ISO8601",
                keep_default_na=False,
                na_values=[""],
                low_memory=in_chunks,
            )
    except pd.errors.ParserError as error:
        if unclosed := re.search(r"inside string starting at row (\d+)", str(error)):
            line = layout.start + int(unclosed[1]) + 1
            raise ValueError(f"line {line} has an unclosed quote") from None
        lines, widths = _recount(text, layout)
        if (long := widths > layout.widest + 1).any():
            raise _too_long(lines[long.argmax()], layout) from None
        raise


def _parse(text: bytes, layout: Layout, texts: list[int]) -> "pd.DataFrame":
    """Chunks stay in cache, but each one guesses for itself what its columns hold."""
    import pandas as pd

    frame = _read_csv(text, layout, texts, in_chunks=True)
    if any(dtype == "object" for column, dtype in frame.dtypes.items() if column not in texts):
        frame = _read_csv(text, layout, texts, in_chunks=False)
    for column in texts:  # so that each distinct text is looked at once
        frame[column] = pd.Categorical.from_codes(*frame[column].factorize())
    return frame


def _too_long(line: int, layout: Layout) -> ValueError:
    return ValueError(f"line {line} has more than {layout.width} cells")


def _recount(text: bytes, layout: Layout) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first line and the number of cells of each row, neither of which pandas tells."""
    rows = map(bytes.decode, _from_first_row(text, layout))
    reader = csv.reader(rows, delimiter=layout.separator, skipinitialspace=True)
    ends, widths = np.array([(reader.line_num, len(row)) for row in reader]).T
    return layout.start + np.append(1, ends[:-1] + 1), widths


def _rows(text: bytes, layout: Layout, texts: list[int]) -> "pd.DataFrame":
    """The rows that are not blank, indexed by line. Each must have the table's width."""
    frame = _parse(text, layout, texts)
    filled = ~np.array([cells.array.isna() for _, cells in frame.items()])
    used = filled.any(axis=0)
    lines = layout.start + 1 + np.arange(len(frame))
    multiline = b'"' in text and lines[-1] != text.count(b"\n") + (not text.endswith(b"\n"))
    if multiline or (used & ~filled[layout.width - 1]).any():
        lines, widths = _recount(text, layout)
        if (short := used & (widths < layout.width)).any():
            row = short.argmax()
            raise ValueError(f"line {lines[row]} has {widths[row]} of {layout.width} cells")
    if (long := filled[layout.width :].any(axis=0)).any():
        raise _too_long(lines[long.argmax()], layout)
    frame.index = lines
    return frame if used.all() else frame[used]


def read_table(path: Path, text_names: Sequence[str | None] = ()) -> Table:
    """Paths, labels, groups and the columns in `text_names` are kept as they are written."""
    text = _read_lines(path)
    head = [line.decode().rstrip("\r\n") for line in islice(io.BytesIO(text), HEAD_LINES)]
    try:
        layout = find_layout(head)
        given = layout.names or [""] * layout.width
        if layout.names and not given[0]:
            given = ["index", *given[1:]]  # pandas and R leave their row numbers unnamed
        names = numbered_apart([name or f"column {i + 1}" for i, name in enumerate(given)])
        texts = [i for i, n in enumerate(names) if role_of(n) in ("path", "label", "group", "take")]
        texts += [position(name, names) for name in text_names if name is not None]
        frame = _rows(_without_comments(text, layout), layout, texts)
    except csv.Error as error:
        raise ValueError(f"cannot read it as a table: {error}") from None
    units = {i: unit.strip("()[]") for i, unit in enumerate(layout.units) if unit}
    return Table(frame, names, layout.names is not None, units, layout.decimal)

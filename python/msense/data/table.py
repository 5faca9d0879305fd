"""A table from a text file, with the line of each row kept for messages."""

import csv
import gzip
import io
import json
import re
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msense.data.columns import numbered_apart, position, role_of
from msense.data.layout import DATE, HEAD_LINES, Layout, find_layout, is_comment

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log")

# Also what a spreadsheet makes of a number, such as "(1,234.5)" or "9.8 g".
_LIKE_A_NUMBER = re.compile(r"\W*\d[\d\W]*([eE]\W?\d+|[^\W\d]{1,3})?")


@dataclass(frozen=True)
class Table:
    """Columns go by position. The index of `frame` is the line in the file, from 1."""

    frame: pd.DataFrame
    names: list[str]  # "column 1" and so on, unless `named`
    named: bool
    units: dict[int, str]
    decimal: str

    @property
    def lines(self) -> NDArray[np.intp]:
        return np.asarray(self.frame.index)

    def with_role(self, role: str) -> list[int]:
        return [i for i, name in enumerate(self.names) if role_of(name) == role]

    def sample(self, column: int) -> list[str]:
        """Some cells that are not empty."""
        cells = self.frame[column].iloc[:: len(self.frame) // 64 + 1].dropna()
        return [str(cell).strip() for cell in cells]

    def holds_dates(self, column: int) -> bool:
        if self.frame[column].dtype.kind in "iuf":
            return False
        cells = self.sample(column)
        return 2 * sum(DATE.match(cell) is not None for cell in cells) > len(cells)

    def holds_numbers(self, column: int) -> bool:
        """Whether it is meant to: a few bad cells must be reported, and not hide the column."""
        if self.frame[column].dtype.kind in "iuf":
            return bool(self.frame[column].notna().any())
        cells = self.sample(column)
        numbers = sum(_LIKE_A_NUMBER.fullmatch(cell) is not None for cell in cells)
        return numbers > 0 and 4 * numbers >= len(cells) and not self.holds_dates(column)

    def refuse(self, column: int, bad: Any, wanted: str) -> NoReturn:
        """Reports the first of the rows that `bad` marks."""
        row = int(np.argmax(bad))
        cell, name = self.frame[column].iloc[row], self.names[column]
        if pd.isna(cell) or not str(cell).strip():
            raise ValueError(f"line {self.lines[row]} has no value for '{name}'")
        raise ValueError(f"line {self.lines[row]}: {str(cell)!r} in '{name}' is not {wanted}")

    def numbers(self, column: int) -> NDArray[Any]:
        """Whole numbers stay integers, since epoch nanoseconds do not fit a float."""
        cells = self.frame[column]
        if cells.dtype.kind not in "iuf":
            marks = {",": ".", ".": "?"} if self.decimal == "," else {}
            plain = cells.astype("string").str.translate(str.maketrans({"\u2212": "-", **marks}))
            cells = pd.to_numeric(plain.str.strip(), errors="coerce")
        floats = cells.to_numpy(float, na_value=np.nan)
        if (bad := ~(np.abs(floats) <= np.finfo(np.float32).max)).any():
            self.refuse(column, bad, "a finite number")
        return np.asarray(cells.to_numpy(np.int64) if cells.dtype.kind == "i" else floats)

    def texts(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """Each row's number in a list of the distinct texts, which are stripped of spaces."""
        codes, found = pd.factorize(self.frame[column].to_numpy(object, na_value=""))
        merged, texts = pd.factorize(np.array([text.strip() for text in found], object))
        codes = merged[codes]
        if (bad := np.array([not text or "\n" in text for text in texts])[codes]).any():
            self.refuse(column, bad, "one line of text")
        return codes, list(texts)

    def labels(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """As `texts`. A slip of the pen would make a new class, or put a person on both sides."""
        codes, found = self.texts(column)
        merged, labels = pd.factorize(np.array([unicodedata.normalize("NFC", t) for t in found]))
        codes, spellings = merged[codes], dict[str, str]()
        for code, label in enumerate(labels):
            folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if len(folded) > 1 and (first := spellings.setdefault(folded, label)) != label:
                line = self.lines[np.argmax(codes == code)]
                raise ValueError(
                    f"line {line}: '{label}' in '{self.names[column]}' is spelled '{first}' "
                    "further up; spell them alike, or give them different names"
                )
        return codes, [str(label) for label in labels]


def _read_text(path: Path) -> str:
    raw = path.read_bytes()
    try:
        raw = gzip.decompress(raw) if path.suffix.lower() == ".gz" else raw
        text = raw.decode(json.detect_encoding(raw))  # UTF-8, -16 or -32, marked or not
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"cannot read it: {error}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8 or UTF-16 text; save it as UTF-8") from None
    if not text:
        raise ValueError("it is empty")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if (nul := text.find("\0")) >= 0:  # pandas would end the cell there
        line = text.count("\n", 0, nul) + 1
        raise ValueError(f"line {line} has a NUL character")
    return text


def _body(text: str, layout: Layout) -> str:
    """The rows alone. Other lines become blank ones, so that pandas counts lines rightly."""
    body = "\n" * layout.start + text.split("\n", layout.start)[-1]
    if "#" in body:
        body = "\n".join("" if "#" in s and is_comment(s) else s for s in body.split("\n"))
    return body.replace("\t", " ") if layout.separator == " " else body


def _parse(body: str, layout: Layout, text_columns: list[int]) -> pd.DataFrame:
    try:
        return pd.read_csv(
            io.BytesIO(body.encode()),
            sep=layout.separator,
            decimal=layout.decimal,
            names=range(layout.widest + 1),  # room for a stray separator
            skiprows=layout.start,
            skip_blank_lines=False,
            skipinitialspace=True,
            dtype=dict.fromkeys(text_columns, "string"),
            dtype_backend="numpy_nullable",  # or a blank row would turn integers into floats
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if unclosed := re.search(r"inside string starting at row (\d+)", str(error)):
            raise ValueError(f"line {int(unclosed[1]) + 1} has an unclosed quote") from None
        lines, widths = _recount(body, layout)
        if (long := widths > layout.widest + 1).any():
            raise _too_long(lines[long.argmax()], layout) from None
        raise


def _too_long(line: int, layout: Layout) -> ValueError:
    return ValueError(f"line {line} has more than {layout.width} cells")


def _recount(body: str, layout: Layout) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first line and the number of cells of each row, neither of which pandas tells."""
    reader = csv.reader(io.StringIO(body), delimiter=layout.separator, skipinitialspace=True)
    ends, widths = np.array([(reader.line_num, len(row)) for row in reader]).T
    return np.append(1, ends[:-1] + 1)[layout.start :], widths[layout.start :]


def _rows(body: str, layout: Layout, text_columns: list[int]) -> pd.DataFrame:
    """The rows that are not blank, indexed by line. Each must have the table's width."""
    frame = _parse(body, layout, text_columns)
    filled = frame.notna().to_numpy()
    used = filled.any(axis=1)
    lines = layout.start + 1 + np.arange(len(frame))
    multiline = '"' in body and lines[-1] != body.count("\n") + (body[-1] != "\n")
    if multiline or (used & ~filled[:, layout.width - 1]).any():
        lines, widths = _recount(body, layout)
        if (short := used & (widths < layout.width)).any():
            row = short.argmax()
            raise ValueError(f"line {lines[row]} has {widths[row]} of {layout.width} cells")
    if (long := filled[:, layout.width :].any(axis=1)).any():
        raise _too_long(lines[long.argmax()], layout)
    frame = frame.iloc[:, : layout.width].set_axis(lines)
    return frame if used.all() else frame[used]


def read_table(path: Path, text_names: Sequence[str | None] = ()) -> Table:
    """Paths, labels, groups and the columns in `text_names` are kept as they are written."""
    text = _read_text(path)
    try:
        layout = find_layout(text.split("\n", HEAD_LINES)[:HEAD_LINES])
        given = layout.names or [""] * layout.width
        if layout.names and not given[0]:
            given = ["index", *given[1:]]  # pandas and R leave their row numbers unnamed
        names = numbered_apart([name or f"column {i + 1}" for i, name in enumerate(given)])
        texts = [i for i, n in enumerate(names) if role_of(n) in ("path", "label", "group", "take")]
        texts += [position(name, names) for name in text_names if name is not None]
        frame = _rows(_body(text, layout), layout, texts)
    except csv.Error as error:
        raise ValueError(f"cannot read it as a table: {error}") from None
    units = {i: unit.strip("()[]") for i, unit in enumerate(layout.units) if unit}
    return Table(frame, names, layout.names is not None, units, layout.decimal)

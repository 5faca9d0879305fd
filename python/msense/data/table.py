"""The columns of a text file, with the line of each row kept for messages."""

import re
import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from msense.data.columns import role_of
from msense.data.layout import DATE

if TYPE_CHECKING:  # importing pandas takes longer than reading and classifying a sound file
    import pandas as pd

# Also what a spreadsheet makes of a number, such as "(1,234.5)" or "9.8 g".
_LIKE_A_NUMBER = re.compile(r"\W*\d[\d\W]*([eE]\W?\d+|[^\W\d]{1,3})?")

_LARGEST = float(np.finfo(np.float32).max)


def _merged(codes: NDArray[np.intp], texts: list[str]) -> tuple[NDArray[np.intp], list[str]]:
    """Gives equal texts one code."""
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    if len(numbers) == len(texts):
        return codes, texts
    return np.array([numbers[text] for text in texts])[codes], list(numbers)


@dataclass(frozen=True)
class Table:
    """Columns go by position. The index of `frame` is the line in the file, from 1.

    `frame` may end in empty columns that have no name.
    """

    frame: "pd.DataFrame"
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
        cells = self.frame[column].array[:: len(self.frame) // 64 + 1].dropna()
        return [str(cell).strip() for cell in cells.tolist()]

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
        if self.frame[column].isna().iloc[row] or not str(cell).strip():
            raise ValueError(f"line {self.lines[row]} has no value for '{name}'")
        raise ValueError(f"line {self.lines[row]}: {str(cell)!r} in '{name}' is not {wanted}")

    def numbers(self, column: int) -> NDArray[Any]:
        """Whole numbers stay integers, since epoch nanoseconds do not fit a float."""
        import pandas as pd

        cells = self.frame[column]
        if cells.dtype.kind not in "iuf":
            marks = {",": ".", ".": "?"} if self.decimal == "," else {}
            plain = cells.astype("string").str.translate(str.maketrans({"\u2212": "-", **marks}))
            cells = pd.to_numeric(plain.str.strip(), errors="coerce")
        if cells.dtype.kind == "i" and not cells.array.isna().any():
            return np.asarray(cells.array.to_numpy(np.int64))
        floats = np.asarray(cells.array.to_numpy(float, na_value=np.nan))
        if not -_LARGEST <= floats.min(initial=0) <= floats.max(initial=0) <= _LARGEST:
            self.refuse(column, ~(np.abs(floats) <= _LARGEST), "a finite number")
        return floats

    def texts(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """Each row's number in a list of the distinct texts, which are stripped of spaces."""
        codes, found = self.frame[column].factorize(use_na_sentinel=False)
        cells = found.astype(object).fillna("")
        codes, texts = _merged(codes, [text.strip() for text in cells])
        if any(bad := [not text or "\n" in text for text in texts]):
            self.refuse(column, np.array(bad)[codes], "one line of text")
        return codes, texts

    def labels(self, column: int) -> tuple[NDArray[np.intp], list[str]]:
        """As `texts`. A slip of the pen would make a new class, or put a person on both sides."""
        codes, found = self.texts(column)
        codes, labels = _merged(codes, [unicodedata.normalize("NFC", text) for text in found])
        spellings: dict[str, str] = {}
        for code, label in enumerate(labels):
            folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if len(folded) > 1 and (first := spellings.setdefault(folded, label)) != label:
                line = self.lines[np.argmax(codes == code)]
                raise ValueError(
                    f"line {line}: '{label}' in '{self.names[column]}' is spelled '{first}' "
                    "further up; spell them alike, or give them different names"
                )
        return codes, labels

"""The results of a comparison, and the forms that they can be had in."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from msense.files import PathLike, write_atomically
from msense.study import display

if TYPE_CHECKING:
    from msense.display.figure import Figure

COLUMNS = (
    *("model", "target", "accuracy", "accuracy_low", "accuracy_high", "macro_f1"),
    *("accuracy_target", "agreement", "sample_size", "model_bytes", "working_bytes", "bytes_kind"),
    *("latency_ms", "latency_kind", "energy_mj", "energy_kind", "packets", "instructions"),
    *("flash_bytes", "ram_bytes"),
    *("padding_loss", "gain_loss", "noise_loss"),
)


class Report:
    """What `compare` found.

    Attributes:
        table: a row for each model and target.
        stages: the cost of each stage of each of those.
        confusions: by model, counts with the true classes as rows and the predicted as columns.
        notes: how the figures were obtained, and anything that qualifies them.
    """

    def __init__(
        self, rows: list[dict[str, Any]], confusions: dict[str, pd.DataFrame], notes: list[str]
    ) -> None:
        self._rows = [
            {column: row.get(column) for column in COLUMNS} | {"stages": row.get("stages", [])}
            for row in rows
        ]
        self.table = pd.DataFrame(self._rows, columns=COLUMNS)
        self.stages = pd.json_normalize(self._rows, "stages", ["model", "target"])
        self.confusions = confusions
        self.notes = notes

    def to_json(self) -> str:
        """A list with an object for each row of the table, holding its stages and the notes too."""
        return json.dumps([row | {"notes": self.notes} for row in self._rows], indent=2)

    def plot(self) -> "Figure":
        """Accuracy against latency, energy and size."""
        from msense.study.plot import accuracy_against_cost  # matplotlib is slow to import

        return accuracy_against_cost(self.table)

    def save(self, folder: PathLike) -> Path:
        """Writes a page that needs no other file, and the JSON. Returns the page's path."""
        page = Path(folder) / "index.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        html = display.page(self._rows, self.notes, self.confusions, self.plot())
        write_atomically(page, html.encode())
        write_atomically(page.with_name("results.json"), self.to_json().encode())
        return page

    def __str__(self) -> str:
        return display.text(self._rows, self.notes)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return display.summary_html(self._rows, self.notes)

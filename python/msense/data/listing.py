"""The files of a data set, with their labels and groups, from an index or from folders."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from msense.data import published
from msense.data.columns import is_channel, label_and_group
from msense.data.log import read_log
from msense.data.reading import reader_for
from msense.data.request import Request
from msense.data.table import Table

_PAPERWORK = re.compile(
    r"(readme|licen[cs]e|attribution|manual)(\.\w+)?|thumbs\.db|desktop\.ini", re.I
)


@dataclass(frozen=True)
class Listing:
    paths: list[Path]
    labels: list[str]
    groups: list[str] | None = None
    notes: list[str] = field(default_factory=list)


def is_index(table: Table) -> bool:
    """A long table may have a column of file names too, but it also has readings."""
    if not table.with_role("path"):
        return False
    repeats = table.frame[table.with_role("path")[0]].duplicated().mean() > 0.5
    return not (repeats and (table.with_role("time") or any(map(is_channel, table.names))))


def column_of(table: Table, column: int) -> list[str]:
    codes, labels = table.labels(column)
    return [labels[code] for code in codes]


def from_index(table: Table, folder: Path, request: Request) -> Listing:
    label, group = label_and_group(table.names, request.label, request.group)
    # Of "filename" and "path", the path is the one that leads to the file.
    column = max(table.with_role("path"), key=lambda i: "path" in table.names[i].lower())
    codes, texts = table.texts(column)
    paths = [folder / texts[code].replace("\\", "/") for code in codes]
    seen: dict[Path, int] = {}
    for path, line in zip(paths, table.lines, strict=True):
        if (first := seen.setdefault(path.resolve(), line)) != line:
            raise ValueError(f"lines {first} and {line} both list {path}")
    return Listing(
        paths, column_of(table, label), None if group is None else column_of(table, group)
    )


def _visible_files(folder: Path) -> list[Path]:
    entries = [p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX"))]
    files = [p for p in entries if not p.is_dir() and not _PAPERWORK.fullmatch(p.name)]
    for inner in entries:
        if inner.is_dir() and not folder.resolve().is_relative_to(inner.resolve()):  # no loops
            files += _visible_files(inner)
    return sorted(files)


def _left_out(files: list[Path]) -> list[str]:
    counts = Counter(file.suffix.lower() or "no suffix" for file in files)
    listed = ", ".join(f"{count} with {suffix}" for suffix, count in sorted(counts.items()))
    return [f"Files that were not taken as recordings: {listed}."] if files else []


def from_folder(folder: Path) -> Listing:
    files = _visible_files(folder)
    if trials := {file: m for file in files if (m := published.TRIAL.fullmatch(file.name))}:
        labels = [published.TRIAL_LABELS[name["label"].lower()] for name in trials.values()]
        return Listing(list(trials), labels, [name["person"].lower() for name in trials.values()])

    class_of = {
        file: unicodedata.normalize("NFC", file.relative_to(folder).parts[0])
        for file in files
        if file.parent != folder
    }
    paths = [file for file in class_of if reader_for(file)]
    # Text beside sound or EDF files is about them: transcripts, events.
    paths = [file for file in paths if reader_for(file) is not read_log] or paths
    if not paths:
        raise ValueError("it has no recordings in a folder for each class, and no index.csv")
    notes = _left_out(sorted(set(class_of) - set(paths)))
    if lost := set(class_of.values()) - {class_of[file] for file in paths}:
        notes.append(f"Folders without recordings are not classes: {', '.join(sorted(lost))}.")
    groups = None
    if all(published.WRIST.fullmatch(file.name) for file in paths):
        # The full download repeats some of each class in a folder such as Walk_MODEL.
        paths = [file for file in paths if not class_of[file].endswith("_MODEL")] or paths
        groups = [file.stem.rpartition("-")[2].lower() for file in paths]
    return Listing(paths, [class_of[file] for file in paths], groups, notes)

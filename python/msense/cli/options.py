"""Options that several subcommands have."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msense

if TYPE_CHECKING:
    from msense.data import Dataset

DATA_HELP = "an index of files, a folder with a folder per class, one long table, or an .npz file"
_PICTURES_HELP = ".png, .svg or .pdf"


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _columns(text: str) -> list[str | int]:
    return [int(name) if name.isdecimal() else name for name in names(text)]


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--source-rate", type=float, metavar="HZ", help="of files that do not state their rate")
    add("--columns", type=_columns, help="the channels to read, by name or by number from 0")


def add_label_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--label", metavar="COLUMN", help="the column of classes, if it has an unusual name")
    add("--group", metavar="COLUMN", help="the column of people, likewise")


def reading(options: argparse.Namespace) -> dict[str, Any]:
    """The arguments for `load_dataset` or `read_signal` that the subcommand has options for."""
    known = "source_rate", "columns", "kind", "label", "group"
    return {name: value for name, value in vars(options).items() if name in known}


def add_report_arguments(parser: argparse.ArgumentParser, drawn: str) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--plot", type=Path, metavar="FILE", help=f"also draw {drawn}, as {_PICTURES_HELP}")


def check_outputs(options: argparse.Namespace, *sources: str) -> None:
    """Fails now, and not after the work, if `--output` or `--plot` should not be written."""
    for name in "output", "plot":
        if not (path := vars(options).get(name)):
            continue
        if not path.parent.is_dir():
            raise ValueError(f"--{name}: there is no folder {path.parent}")
        if path.is_dir():
            raise ValueError(f"--{name} must name a file, and {path} is a folder")
        if path.exists() and any(map(path.samefile, sources)):
            raise ValueError(f"--{name} would overwrite the original {path}")
        if name == "plot" and path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise ValueError(f"--plot must end in {_PICTURES_HELP}")


def add_window_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--window", type=float, metavar="SECONDS", help="cut windows of this length"
    )
    parser.add_argument("--hop", type=float, metavar="SECONDS", help="from one window to the next")


def window_of(options: argparse.Namespace) -> tuple[float, float | None] | None:
    """The arguments for `windowed`, if windows were asked for."""
    if options.window is None and options.hop is not None:
        raise ValueError("--hop needs --window")
    return None if options.window is None else (options.window, options.hop)


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--recipe", help="audio, robust, detailed, plp, motion, basic or eeg (default: by --kind)")
    add("--kind", choices=["audio", "motion", "eeg"], help="(default: told from the files)")
    add("--rate", type=float, metavar="HZ", help="resample to this (default: as the recipe needs)")
    add("--seed", type=int, default=0, help="for training (default: 0)")
    add_label_arguments(parser)
    add_file_arguments(parser)
    add_window_arguments(parser)


def prepare(
    options: argparse.Namespace, models: Sequence[str] | None
) -> tuple["Dataset", dict[str, Any]]:
    """Reads the data, and makes the recipe's pipelines for it."""
    from msense.data.synthetic import synthetic_voices
    from msense.display.progress import step
    from msense.study import recipes

    window = window_of(options)
    if options.data is None:
        data = synthetic_voices()
    else:
        with step(f"Reading {options.data}"):
            data = msense.load_dataset(options.data, options.rate, **reading(options))
    data = data.resampled(options.rate or recipes.rate_for(data, options.recipe))
    if window:
        data = data.windowed(*window)
    return recipes.apply(data, models or recipes.DEFAULT_MODELS, options.recipe, options.seed)

"""Options that several subcommands have."""

import argparse
from typing import TYPE_CHECKING

import msense

if TYPE_CHECKING:
    from msense.data import Dataset

DATA_HELP = "an index with the columns path, label and group, or a folder with a folder per class"


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rate", type=float, default=8000, help="resample to this (default: 8000)")
    parser.add_argument("--seed", type=int, default=0, help="for training (default: 0)")


def read_data(options: argparse.Namespace) -> "Dataset":
    from msense.study.progress import step

    with step(f"Reading {options.data}"):
        return msense.load_dataset(options.data, rate=options.rate)

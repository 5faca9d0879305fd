"""Show a saved model's input, stages and outputs."""

import argparse

import msense
from msense.display import description
from msense.display.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")


def run(options: argparse.Namespace) -> None:
    print(f"{printable(options.model)}: {description.text(msense.load(options.model))}")

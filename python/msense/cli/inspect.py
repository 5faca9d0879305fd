"""Show a saved model's input, stages and outputs."""

import argparse

import msense
from msense import description


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")


def run(options: argparse.Namespace) -> None:
    print(f"{options.model}: {description.text(msense.load(options.model))}")

"""Become a target's worker, on standard input and output, for a C program to talk to."""

import argparse
import os


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="from `msense doctor`, or ssh://host")


def run(options: argparse.Namespace) -> None:
    from msense import targets

    command = targets.prepare(options.target)
    if not command:
        raise ValueError(f"{options.target} has no worker to start; msense-worker is this CPU's")
    os.execvp(command[0], command)
